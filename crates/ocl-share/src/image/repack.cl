// Moves a block of texels between two buffers that lay it out differently.
//
// A layout is (offset of the first texel, texel pitch, row pitch, slice pitch), all in bytes.
// Where the target's texels are the larger, their last channel is filled from `alpha`.
kernel void repack(global const uchar *source, ulong4 from, global uchar *target, ulong4 to,
                   ulong4 size, uchar4 alpha) {
    ulong index = get_global_id(0);
    ulong x = index % size.x, y = index / size.x % size.y, z = index / size.x / size.y;
    if (z >= size.z) return;

    source += from.s0 + x * from.s1 + y * from.s2 + z * from.s3;
    target += to.s0 + x * to.s1 + y * to.s2 + z * to.s3;
    uchar filler[4] = {alpha.s0, alpha.s1, alpha.s2, alpha.s3};
    for (uint i = 0; i < to.s1; i++) {
        target[i] = i < from.s1 ? source[i] : filler[i - from.s1];
    }
}
