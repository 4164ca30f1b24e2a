// The least that a kernel can do with memory: the bandwidth that other kernels are compared with.
kernel void copy(global const uint4 *from, global uint4 *to, uint count) {
    uint place = get_global_id(0);
    if (place < count) to[place] = from[place];
}

// Data that no driver can compress, and that can be checked anywhere.
kernel void copy_fill(global uint4 *to, uint count, uint round_number) {
    uint place = get_global_id(0);
    if (place < count) to[place] = mix_bits(place + round_number) * (uint4)(1, 3, 5, 7);
}
