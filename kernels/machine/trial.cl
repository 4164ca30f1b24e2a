// The smallest test of a device: if this cannot be built and run, nothing else will be.

kernel void trial_squares(global uint *squares, uint count) {
    uint index = get_global_id(0);
    if (index < count) {
        squares[index] = index * index;
    }
}
