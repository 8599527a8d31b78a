/** The descriptor's name, at the top of an edition. It has a file of its own, so that looking for one loads nothing. */
export const DESCRIPTOR_NAME = "datapackage.json";
