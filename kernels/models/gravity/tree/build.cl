// The second part of building gravity's tree: linking the nodes, and summing the mass in each.
// It follows order.cl and node.cl.
//
// Every branch finds its own range of leaves and its children from the keys alone (Karras,
// "Maximizing Parallelism in the Construction of BVHs, Octrees, and k-d Trees", 2012). Its mass is
// summed from a pyramid, whose levels hold runs of 1, FAN, FAN^2 and more leaves. So no branch
// waits for its children, there are no atomics, and the order of every sum is fixed.
//
// Defined by the host:
//   FAN  the runs of one level of the pyramid that make a run of the next

// The mass in a run of leaves. Bodies with no mass are left out.
typedef struct {
    float4 centre_mass;
    float4 low_radius;  // the low corner of a box around the mass, and the radius about its centre
    float3 high;
    Symmetric covariance;
} Moments;

// Moves a centre of mass to take in one more mass. Bodies at one point leave it exactly there.
float4 add_mass(float4 centre_mass, float4 more) {
    if (more.w == 0.0f) return centre_mass;
    if (centre_mass.w == 0.0f) return more;
    float mass = centre_mass.w + more.w;
    return (float4)(centre_mass.xyz + (more.xyz - centre_mass.xyz) * (more.w / mass), mass);
}

Moments no_moments_about(float4 centre_mass) {
    Moments moments = {centre_mass, (float4)(centre_mass.xyz, 0.0f), centre_mass.xyz};
    return moments;
}

// Adds one part of the mass to moments whose centre and total are already known.
void add_moments(Moments *whole, Moments part) {
    if (part.centre_mass.w == 0.0f) return;
    float3 centre = whole->centre_mass.xyz, offset = part.centre_mass.xyz - centre;
    float share = part.centre_mass.w / whole->centre_mass.w;
    whole->covariance.squares += share * (part.covariance.squares + offset * offset);
    whole->covariance.products += share * (part.covariance.products + offset.yzx * offset.zxy);
    // The part lies within both its sphere and its box, so the nearer bound holds.
    float3 corner = fmax(centre - part.low_radius.xyz, part.high - centre);
    float reach = fmin(sqrt(dot(offset, offset)) + part.low_radius.w, sqrt(dot(corner, corner)));
    whole->low_radius =
        (float4)(fmin(whole->low_radius.xyz, part.low_radius.xyz), fmax(whole->low_radius.w, reach));
    whole->high = fmax(whole->high, part.high);
}

// The place in the pyramid of the longest run, of at most `longest` leaves, that starts at *leaf
// and stops by `end`. It moves *leaf past that run.
uint take_run(uint *leaf, uint end, uint longest, uint leaves) {
    uint length = 1, level_start = 0;
    while (length < longest && *leaf % (length * FAN) == 0 && end - *leaf >= length * FAN) {
        level_start += leaves / length;
        length *= FAN;
    }
    uint place = level_start + *leaf / length;
    *leaf += length;
    return place;
}

Moments sum_leaves(global const Moments *pyramid, uint first, uint end, uint longest, uint leaves) {
    float4 centre_mass = 0.0f;
    for (uint leaf = first; leaf < end;)
        centre_mass = add_mass(centre_mass, pyramid[take_run(&leaf, end, longest, leaves)].centre_mass);
    Moments moments = no_moments_about(centre_mass);
    for (uint leaf = first; leaf < end;)
        add_moments(&moments, pyramid[take_run(&leaf, end, longest, leaves)]);
    return moments;
}

// How many leading bits two leaves' keys share, or -1 if the second leaf does not exist.
int leaf_bits(global const ulong *keys, global const uint *firsts, uint leaves, int a, int b) {
    return b < 0 || b >= (int)leaves ? -1 : shared_bits(keys, firsts[a], firsts[b]);
}

// The largest node that starts at a leaf, other than the first. It is the leaf alone unless that
// shares more key bits with the leaf after it than with the one before.
uint node_starting_at(global const ulong *keys, global const uint *firsts, uint leaves, int leaf) {
    if (leaf == (int)leaves) return NO_NODE;
    int before = leaf_bits(keys, firsts, leaves, leaf, leaf - 1);
    int after = leaf_bits(keys, firsts, leaves, leaf, leaf + 1);
    return after > before ? branch_node(leaf) : leaf_node(leaf);
}

Node make_node(Moments moments, uint child, uint next, uint first, uint end) {
    float3 squares = moments.covariance.squares, products = moments.covariance.products;
    float4 sphere = (float4)(moments.centre_mass.xyz, moments.low_radius.w);
    Node node = {
        {sphere, moments.centre_mass.w, squares.x + squares.y + squares.z, child, next},
        {squares.x, squares.y, squares.z, products.x, products.y, products.z, first, end},
    };
    return node;
}

// Writes each leaf's node, the pyramid's first level, and in `targets` a sphere around all the
// leaf's bodies, with or without mass.
kernel void tree_leaves(global const float4 *sorted, global const ulong *keys,
                        global const uint *firsts, uint leaves, global Moments *pyramid,
                        global Node *nodes, global float4 *targets) {
    uint leaf = get_global_id(0);
    if (leaf >= leaves) return;
    uint first = firsts[leaf], end = firsts[leaf + 1];
    float4 centre_mass = 0.0f;
    float3 low = sorted[first].xyz, high = low;
    for (uint i = first; i < end; i++) {
        float4 body = sorted[i];
        centre_mass = add_mass(centre_mass, body);
        low = fmin(low, body.xyz);
        high = fmax(high, body.xyz);
    }
    Moments moments = no_moments_about(centre_mass);
    float3 middle = 0.5f * (low + high);
    float radius_squared = 0.0f;
    for (uint i = first; i < end; i++) {
        float4 body = sorted[i];
        add_moments(&moments, no_moments_about(body));
        radius_squared = fmax(radius_squared, dot(body.xyz - middle, body.xyz - middle));
    }
    pyramid[leaf] = moments;
    targets[leaf] = (float4)(middle, sqrt(radius_squared));
    uint next = node_starting_at(keys, firsts, leaves, leaf + 1);
    nodes[leaf_node(leaf)] = make_node(moments, NO_NODE, next, first, end);
}

// Writes the level of the pyramid whose runs have `length` leaves, from `level_start`.
kernel void tree_pyramid(global Moments *pyramid, uint leaves, uint length, uint level_start) {
    uint run = get_global_id(0);
    if (run >= leaves / length) return;
    pyramid[level_start + run] =
        sum_leaves(pyramid, run * length, (run + 1) * length, length / FAN, leaves);
}

// The last leaf, going from `leaf` in `direction`, that shares more than `bits` bits with it.
int last_sharing(global const ulong *keys, global const uint *firsts, uint leaves, int leaf,
                 int direction, int bits) {
    int stride = 1, distance = 0;
    while (leaf_bits(keys, firsts, leaves, leaf, leaf + stride * direction) > bits) stride *= 2;
    while (stride /= 2) {
        int probe = leaf + (distance + stride) * direction;
        if (leaf_bits(keys, firsts, leaves, leaf, probe) > bits) distance += stride;
    }
    return leaf + distance * direction;
}

// Branch i has leaf i at one end of its range, and extends to the side that shares more key bits.
kernel void tree_branches(global const ulong *keys, global const uint *firsts, uint leaves,
                          global const Moments *pyramid, global Node *nodes) {
    int branch = get_global_id(0);
    if (branch >= (int)leaves - 1) return;
    int before = leaf_bits(keys, firsts, leaves, branch, branch - 1);
    int after = leaf_bits(keys, firsts, leaves, branch, branch + 1);
    int other_end =
        last_sharing(keys, firsts, leaves, branch, after > before ? 1 : -1, min(before, after));
    int first = min(branch, other_end), last = max(branch, other_end);

    int bits = leaf_bits(keys, firsts, leaves, first, last);
    int split = last_sharing(keys, firsts, leaves, first, 1, bits);
    uint child = split == first ? leaf_node(split) : branch_node(split);
    uint next = node_starting_at(keys, firsts, leaves, last + 1);
    Moments moments = sum_leaves(pyramid, first, last + 1, leaves, leaves);
    nodes[branch_node(branch)] = make_node(moments, child, next, firsts[first], firsts[last + 1]);
}
