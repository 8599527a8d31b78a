/**
 * How much is done together. These limits decide speed and memory, and never a result. One that follows from a single
 * back end's protocol, such as the parts of an upload, stays with that back end in `lib/store/`.
 */

const MIB = 1024 * 1024;

/** Requests under way to a remote store. Its delay is mostly waiting, which overlaps well. */
export const REQUESTS_AT_ONCE = 64;

/** Writes under way to one store. Those that overlap on a disk share the file system's journal commits. */
export const WRITES_AT_ONCE = 16;

/** Packs that are read at the same time. Each may have a few frames in memory. */
export const PACKS_AT_ONCE = 4;

/** Bytes that wait in memory to be read or written together. A larger file is streamed by itself. */
export const BATCH_BYTES = 16 * MIB;

/** Files that are written in one call. More would share no more flushes, and would hold up the report of progress. */
export const BATCH_FILES = 4096;

/** Versions, editions or products whose small objects are handled together. It keeps every request slot busy. */
export const BATCH_OBJECTS = 256;

/** Files in one plan, or one round of checks. A plan is made and carried out before the next, which bounds memory. */
export const PLAN_FILES = 20_000;

/** Entries of manifests that are held in memory, where work cannot stop at {@link PLAN_FILES}. */
export const MAX_HELD_FILES = 100_000;

/** Versions whose objects are requested before their turn, so that a remote store is not waited for at each. */
export const VERSIONS_AHEAD = 16;

/** Records that are read together by a search that may end at any of them, so that more would often be wasted. */
export const RECORDS_AHEAD = 128;

/** Frames of a pack that are requested before their turn. */
export const FRAMES_AHEAD = 6;

/** Threads for one job. Each holds a version's leaves in memory, so more would cost more than they gain. */
export const MAX_THREADS = 4;

/** The least work that gets a thread of its own: starting one costs about as much as hashing this many bytes. */
export const BYTES_PER_THREAD = 128 * MIB;
