/** The project's own lint rules. `deno lint` loads them through deno.json. */

const plugin: Deno.lint.Plugin = {
  name: "annals",
  rules: {
    "no-comma-expression": {
      create: (context: Deno.lint.RuleContext): Deno.lint.LintVisitor => ({
        SequenceExpression(node: Deno.lint.SequenceExpression): void {
          // `for (...; i++, j--)` reads well enough.
          if (node.parent.type === "ForStatement") return;
          context.report({ node, message: "A comma hides a second step. Write two statements." });
        },
      }),
    },
  },
};

export default plugin;
