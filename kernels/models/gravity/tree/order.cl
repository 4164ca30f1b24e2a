// The first part of building gravity's tree: sorting the bodies so that neighbours in space are
// neighbours in memory, and cutting that order into leaves.
//
// A body's key is its shell, then its place in that shell. The shells are nested cubes around the
// middle of the bodies, each twice as wide as the last. The place is a Morton code: the bits of x,
// y and z, interleaved. Keys are therefore as fine near the middle however far an outlier flies.
//
// The tree is the binary radix tree of the keys: a node is all the bodies whose keys start with
// the same bits. A leaf is the first node on the way down with at most LEAF_SIZE bodies.
//
// Defined by the host:
//   LEAF_SIZE       the most bodies in a leaf
//   MIDDLE_SAMPLES  the bodies from which the middle is found; an odd number

#define AXIS_BITS 19

// The median of a sample along each axis, which outliers cannot move. Each work item ranks one
// coordinate of one sampled body.
kernel void tree_middle(global const float *sources, uint count, global float *middle) {
    uint axis = get_global_id(0) / MIDDLE_SAMPLES, mine = get_global_id(0) % MIDDLE_SAMPLES;
    if (axis >= 3) return;
    float value = sources[4 * ((ulong)mine * count / MIDDLE_SAMPLES) + axis];
    uint rank = 0;
    for (uint sample = 0; sample < MIDDLE_SAMPLES; sample++) {
        float other = sources[4 * ((ulong)sample * count / MIDDLE_SAMPLES) + axis];
        rank += other < value || (other == value && sample < mine);
    }
    if (rank == MIDDLE_SAMPLES / 2) middle[axis] = value;
}

// Puts two zeros after each of the low 21 bits.
ulong spread_bits(ulong bits) {
    bits = (bits | bits << 32) & 0x001f00000000fffful;
    bits = (bits | bits << 16) & 0x001f0000ff0000fful;
    bits = (bits | bits << 8) & 0x100f00f00f00f00ful;
    bits = (bits | bits << 4) & 0x10c30c30c30c30c3ul;
    return (bits | bits << 2) & 0x1249249249249249ul;
}

// The sources' lengths were multiplied by 2^scale_exponent. Shells are numbered in the user's own
// units, so that a resumed run builds the same tree whichever scale it picks.
kernel void tree_keys(global const float4 *sources, uint count, global const float4 *middle,
                      int scale_exponent, global ulong *keys, global uint *order) {
    uint i = get_global_id(0);
    if (i >= count) return;
    float3 offset = sources[i].xyz - middle->xyz;
    float reach = fmax(fmax(fabs(offset.x), fabs(offset.y)), fabs(offset.z));
    // The shell's cube runs from -2^exponent to 2^exponent.
    int exponent = (int)(as_uint(reach) >> 23) - 126;
    ulong shell = reach > 0.0f ? clamp(exponent - scale_exponent + 128, 0, 255) : 0;
    float3 from_middle = floor(ldexp(offset, AXIS_BITS - 1 - exponent));
    uint3 place = convert_uint3_sat(from_middle + (float)(1 << (AXIS_BITS - 1)));
    place = min(place, (1u << AXIS_BITS) - 1u);
    ulong morton = spread_bits(place.x) << 2 | spread_bits(place.y) << 1 | spread_bits(place.z);
    keys[i] = shell << 56 | morton >> (3 * AXIS_BITS - 56);
    order[i] = i;
}

// How many leading bits two sorted bodies' keys share. Equal keys carry on with the bodies'
// places in the order, so that any number of bodies at one point still make a balanced tree.
int shared_bits(global const ulong *keys, uint a, uint b) {
    ulong difference = keys[a] ^ keys[b];
    return difference != 0 ? (int)clz(difference) : 64 + (int)clz(a ^ b);
}

// Whether the node that splits just before body i has too many bodies to be a leaf.
bool starts_leaf(global const ulong *keys, uint count, uint i) {
    if (i == 0) return true;
    int bits = shared_bits(keys, i - 1, i);
    // A binary search finds the node's first body, looking back no further than a leaf's length.
    uint low = i - min(i, (uint)LEAF_SIZE), high = i - 1;
    while (low < high) {
        uint probe = low + (high - low) / 2;
        if (shared_bits(keys, probe, i) >= bits) high = probe;
        else low = probe + 1;
    }
    return low + LEAF_SIZE < count && shared_bits(keys, low, low + LEAF_SIZE) >= bits;
}

// Copies the bodies into sorted order, and marks with a 1 each that starts a leaf.
kernel void tree_gather(global const float4 *sources, global const ulong *keys,
                        global const uint *order, uint count, global float4 *sorted,
                        global uint *marks) {
    uint i = get_global_id(0);
    if (i >= count) return;
    sorted[i] = sources[order[i]];
    marks[i] = starts_leaf(keys, count, i);
}

// From the scan of the marks, lists each leaf's first body, and after them the count of bodies.
kernel void tree_list_leaves(global const uint *marks_before, uint count, global uint *firsts) {
    uint i = get_global_id(0);
    if (i == count || (i < count && marks_before[i + 1] != marks_before[i]))
        firsts[marks_before[i]] = i;
}
