// Replaces one `Solid` of solids.cl. Unlike a write from the host, a launch copies its arguments
// at once, so the host need not wait for the steps that are still in the queue.

typedef struct { uint4 words[9]; } SolidBytes;

kernel void place_solid(global SolidBytes *solids, uint index, SolidBytes solid) {
    solids[index] = solid;
}
