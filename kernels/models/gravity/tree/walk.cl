// Gravity from the tree, in three kernels. It follows node.cl and expansion.cl.
//
//   tree_far    Each leaf walks the tree. A node that is far enough joins the leaf's expansion, so
//               it is handled once for all the leaf's bodies. What is too near goes on a list.
//   tree_near   Each body sums the listed bodies pair by pair, and adds the expansion.
//   tree_alone  A wide leaf beside a dense region would list far too many pairs. It lists whole
//               subtrees there, and each of its bodies walks those alone.
//
// One work item makes each sum, in the tree's own order, so every run is the same.
//
// Defined by the host:
//   LEAF_SIZE  the most bodies in a leaf
//   LIST_SIZE  the entries of a leaf's list
//   LANES      the bodies of one work item in `tree_near`: 2, 4 or 8
//   SHARP      1 if there is no softening
//   POTENTIAL  1 to find the depth of the potential instead of the acceleration

// `Walk` in src/models/gravity/tree/walk.rs has this layout.
typedef struct {
    uint leaves;
    uint first_leaf, end_leaf;  // those of this launch
    float softening_squared;
    float least_squared;  // a squared distance below which m / r^3 might overflow
    float tolerance;      // the error allowed to one node, as a share of the leaf's acceleration
} Walk;

// What a leaf's walk found. Its list has ranges of bodies from the front, and subtrees from the
// back. A subtree is the node to start at and the node to stop at.
typedef struct {
    Expansion expansion;
    float allowed_error;
    uint ranges, subtrees;
} Findings;

// An expansion converges while the two radii add up to less than the distance.
#define WIDEST_ANGLE 0.88f
// A subtree with no more bodies than this is not worth a walk for each body.
#define FEW_BODIES (8 * LEAF_SIZE)

float inverse_root(float squared) {
#ifdef __NV_CL_C_VERSION
    // NVIDIA's native_rsqrt spends three more instructions on subnormal numbers.
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(squared));
    return inverse;
#else
    return rsqrt(squared);
#endif
}

// 1 / D for an offset. Without softening, mass at the very same place has no effect.
float inverse_distance(float3 offset, Walk walk) {
    float squared = walk.softening_squared + offset.x * offset.x + offset.y * offset.y
                  + offset.z * offset.z;
    return inverse_root(SHARP && squared < walk.least_squared ? walk.least_squared : squared);
}

bool has_no_effect(float3 offset, Walk walk) {
    return POTENTIAL && SHARP && dot(offset, offset) < walk.least_squared;
}

// Whether a node must be opened for a sphere of targets. The error is estimated from the first
// terms that the expansion leaves out, so a light node may come much nearer than a heavy one
// (after Dehnen, "A fast multipole method for stellar dynamics", 2014). A NaN opens nothing, so a
// run that has blown up still ends its step.
bool is_too_near(Outline node, float radius, float inverse, float allowed_error) {
    float source = node.sphere.w * inverse, target = radius * inverse;
    float spread = node.variance * inverse * inverse, target_squared = target * target;
    float left_out = spread * (source + 4.0f * target_squared) + target_squared * target_squared;
    float error = node.mass * inverse * inverse * left_out;
    return node.mass != 0.0f && (source + target > WIDEST_ANGLE || error > allowed_error);
}

bool holds(Contents node, uint body) {
    return node.first <= body && body < node.end;
}

// A rough size for a leaf's acceleration, from the nodes that branch off the way down to it. It
// uses nothing from the last step, so the positions alone decide the result.
float rough_acceleration(global const Node *nodes, Walk walk, float4 target, uint body) {
    float3 net = 0.0f;
    float gross = 0.0f;
    for (uint child = nodes[root_node(walk.leaves)].outline.child; child != NO_NODE;) {
        uint sibling = nodes[child].outline.next;
        bool is_in_first = body < nodes[child].contents.end;
        Outline other = nodes[is_in_first ? sibling : child].outline;
        child = nodes[is_in_first ? child : sibling].outline.child;

        float3 offset = other.sphere.xyz - target.xyz;
        float squared = dot(offset, offset) + other.variance + target.w * target.w;
        float inverse = rsqrt(fmax(squared + walk.softening_squared, walk.least_squared));
        float strength = other.mass * inverse * inverse;
        net += strength * (inverse * offset);
        gross += strength * (inverse * sqrt(squared));
    }
    // Pulls that cancel leave less room for error, but the estimate is too rough to trust in full.
    float3 balance = gross > 0.0f ? net / gross : (float3)(0.0f);
    return gross * mix(sqrt(dot(balance, balance)), 1.0f, 0.2f);
}

kernel void tree_far(Walk walk, global const Node *restrict nodes,
                     global const float4 *restrict targets, global Findings *restrict findings,
                     global uint2 *restrict lists) {
    uint slot = get_global_id(0), leaf = walk.first_leaf + slot;
    if (leaf >= walk.end_leaf) return;
    global uint2 *list = lists + (size_t)slot * LIST_SIZE;
    float4 target = targets[leaf];
    uint body = nodes[leaf_node(leaf)].contents.first;
    Findings found = {0};
    found.allowed_error = walk.tolerance * rough_acceleration(nodes, walk, target, body);

    uint2 range = 0;  // the last one listed
    for (uint at = root_node(walk.leaves); at != NO_NODE;) {
        Outline node = nodes[at].outline;
        Contents contents = nodes[at].contents;
        float3 offset = node.sphere.xyz - target.xyz;
        float inverse = inverse_distance(offset, walk);
        bool is_own = holds(contents, body);

        if (!is_own && !is_too_near(node, target.w, inverse, found.allowed_error)) {
            float mass = has_no_effect(offset, walk) ? 0.0f : node.mass;
            if (mass != 0.0f) add_node(&found.expansion, target.w, offset, inverse, mass, contents);
            at = node.next;
            continue;
        }
        bool is_dense = !is_own && node.sphere.w < target.w
                     && contents.end - contents.first > FEW_BODIES;
        if (node.child != NO_NODE && !is_dense) {
            at = node.child;
            continue;
        }
        if (found.ranges + found.subtrees == LIST_SIZE - 1) {
            // The list is full, so the bodies finish the walk alone.
            list[LIST_SIZE - ++found.subtrees] = (uint2)(at, NO_NODE);
            break;
        }
        if (is_dense) {
            list[LIST_SIZE - ++found.subtrees] = (uint2)(at, node.next);
        } else {
            if (found.ranges == 0 || range.y != contents.first) {
                range.x = contents.first;
                found.ranges++;
            }
            range.y = contents.end;
            list[found.ranges - 1] = range;
        }
        at = node.next;
    }
    findings[slot] = found;
}

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
typedef JOIN(float, LANES) Floats;
typedef JOIN(uint, LANES) Uints;
#define load_lanes(array) JOIN(vload, LANES)(0, array)
#define store_lanes(lanes, array) JOIN(vstore, LANES)(lanes, 0, array)

// Clang remarks on passing vectors wider than the CPU's registers, which is harmless here.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wpsabi"
#endif

Floats inverse_roots(Floats squared) {
#ifdef __NV_CL_C_VERSION
    float lanes[LANES];
    store_lanes(squared, lanes);
#pragma unroll
    for (uint lane = 0; lane < LANES; lane++) lanes[lane] = inverse_root(lanes[lane]);
    return load_lanes(lanes);
#else
    return rsqrt(squared);
#endif
}

// A field is an acceleration, and in w the depth of the potential. The compiler drops the
// arithmetic of the part that is not stored.
void store_field(global float4 *field, float4 value) {
    if (POTENTIAL) field->w = value.w;
    else *field = (float4)(value.xyz, 0.0f);
}

// Writes each body's field, in the original order.
kernel void tree_near(Walk walk, global const float4 *restrict sorted,
                      global const uint *restrict order, global const uint *restrict firsts,
                      global const float4 *restrict targets,
                      global const Findings *restrict findings, global const uint2 *restrict lists,
                      global float4 *restrict fields) {
    const uint ITEMS = LEAF_SIZE / LANES;  // for each leaf
    uint slot = get_global_id(0) / ITEMS, leaf = walk.first_leaf + slot;
    if (leaf >= walk.end_leaf) return;
    uint first = firsts[leaf] + get_global_id(0) % ITEMS * LANES, end = firsts[leaf + 1];
    if (first >= end) return;

    float xs[LANES], ys[LANES], zs[LANES], depths[LANES];
    uint bodies[LANES];
#pragma unroll
    for (uint lane = 0; lane < LANES; lane++) {
        bodies[lane] = min(first + lane, end - 1);
        float4 body = sorted[bodies[lane]];
        xs[lane] = body.x, ys[lane] = body.y, zs[lane] = body.z;
    }
    Floats x = load_lanes(xs), y = load_lanes(ys), z = load_lanes(zs);
    Floats ax = 0.0f, ay = 0.0f, az = 0.0f, depth = 0.0f;

    // One loop runs through all the ranges. With a loop for each, the work items that a GPU runs
    // together would wait for the longest range every time.
    global const uint2 *list = lists + (size_t)slot * LIST_SIZE;
    global const uint2 *list_end = list + findings[slot].ranges;
    for (uint2 range = 0;; range.x++) {
        if (range.x == range.y) {
            if (list == list_end) break;
            range = *list++;
        }
        float4 source = sorted[range.x];
        Floats dx = source.x - x, dy = source.y - y, dz = source.z - z;
        Floats squared = walk.softening_squared + dx * dx + dy * dy + dz * dz;
        Floats inverse = inverse_roots(SHARP ? max(squared, walk.least_squared) : squared);
        Floats pair_depth = source.w * inverse, strength = pair_depth * (inverse * inverse);
        ax += strength * dx;
        ay += strength * dy;
        az += strength * dz;
#if POTENTIAL
        depth += select(pair_depth, (Floats)(0.0f),
                        SHARP ? squared < walk.least_squared : load_lanes(bodies) == range.x);
#endif
    }

    store_lanes(ax, xs), store_lanes(ay, ys), store_lanes(az, zs), store_lanes(depth, depths);
    float4 target = targets[leaf];
#pragma unroll
    for (uint lane = 0; lane < LANES; lane++) {
        uint body = first + lane;
        if (body >= end) break;
        float4 far = field_at(findings[slot].expansion, target.w, sorted[body].xyz - target.xyz);
        store_field(fields + order[body], far + (float4)(xs[lane], ys[lane], zs[lane], depths[lane]));
    }
}

// The field at one body from a range of the others.
float4 sum_pairs(global const float4 *sorted, uint first, uint end, uint body, Walk walk) {
    float3 position = sorted[body].xyz;
    float4 field = 0.0f;
    for (uint i = first; i < end; i++) {
        float4 source = sorted[i];
        float3 offset = source.xyz - position;
        float inverse = inverse_distance(offset, walk), depth = source.w * inverse;
        bool is_left_out = i == body || has_no_effect(offset, walk);
        field += (float4)(depth * (inverse * inverse) * offset, is_left_out ? 0.0f : depth);
    }
    return field;
}

// Adds what the listed subtrees give to each body: Barnes and Hut's walk, with quadrupoles.
kernel void tree_alone(Walk walk, global const float4 *restrict sorted,
                       global const uint *restrict order, global const uint *restrict firsts,
                       global const Node *restrict nodes, global const Findings *restrict findings,
                       global const uint2 *restrict lists, global float4 *restrict fields) {
    uint slot = get_global_id(0) / LEAF_SIZE, leaf = walk.first_leaf + slot;
    if (leaf >= walk.end_leaf) return;
    uint subtrees = findings[slot].subtrees, body = firsts[leaf] + get_global_id(0) % LEAF_SIZE;
    if (subtrees == 0 || body >= firsts[leaf + 1]) return;

    float allowed_error = findings[slot].allowed_error;
    float3 position = sorted[body].xyz;
    Expansion far = {0};
    float4 near = 0.0f;
    for (uint entry = LIST_SIZE - subtrees; entry < LIST_SIZE; entry++) {
        uint2 subtree = lists[(size_t)slot * LIST_SIZE + entry];
        for (uint at = subtree.x; at != subtree.y;) {
            Outline node = nodes[at].outline;
            Contents contents = nodes[at].contents;
            float3 offset = node.sphere.xyz - position;
            float inverse = inverse_distance(offset, walk);
            at = node.next;
            if (!holds(contents, body) && !is_too_near(node, 0.0f, inverse, allowed_error)) {
                float mass = has_no_effect(offset, walk) ? 0.0f : node.mass;
                if (mass != 0.0f) add_node(&far, 0.0f, offset, inverse, mass, contents);
            } else if (node.child == NO_NODE) {
                near += sum_pairs(sorted, contents.first, contents.end, body, walk);
            } else {
                at = node.child;
            }
        }
    }
    global float4 *field = fields + order[body];
    store_field(field, *field + near + (float4)(far.x, far.depth));
}
