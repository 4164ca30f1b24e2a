// From particles to a smooth field: deposit, blur, flatten, then find the space that rays can skip.

// The counts of a node that is full of liquid. A node can hold sixteen times as many.
#define FULL_COUNTS 4096.0f
// Liquid ripples from the speed whose square is this many metres a second squared times the spacing.
#define RIPPLING 100.0f
// The most bricks that a ray skips at once.
#define MOST_SKIPPED 12

// Where a particle is in this frame, which may lie between two steps.
float3 drawn_position(global const Vertex *vertex, const Projection *projection) {
    float lag = (float)(load_tint(vertex) >> 24) * (1.0f / 255.0f);
    return vertex->position_level.xyz + vertex->velocity_tint.xyz * (projection->lead - lag * projection->dt);
}

kernel void surface_zero(global uint *counts, uint count) {
    uint first = 4 * get_global_id(0);
    for (uint i = first; i < min(first + 4, count); i++) counts[i] = 0;
}

// Shares each particle among the eight nearest nodes: cloud in cell (Birdsall and Fuss 1969). The
// counts are integers, so their sums do not depend on the order in which particles arrive.
// `foaminess` is 0 unless a vertex's level is 1 less its foam.
kernel void surface_deposit(global const Vertex *vertices, uint count, Grid grid, Projection projection,
                            float foaminess, global uint *counts) {
    uint i = get_global_id(0);
    if (i >= count) return;
    float level = vertices[i].position_level.w;
    float3 unbounded = grid_from_world(&grid, drawn_position(vertices + i, &projection));
    float3 point = inner_point(&grid, unbounded), outside = unbounded - point;
    // Written so that a position that is not a number is outside.
    if (!(level >= 0.0f && dot(outside, outside) < 4.0f)) return;
    float3 velocity = vertices[i].velocity_tint.xyz;
    float moving = MOVING * fmin(sqrt(dot(velocity, velocity) / (RIPPLING * grid.high_spacing.w)), 1.0f);
    float foam = mix(moving, 1.0f, clamp((1.0f - level) * foaminess, 0.0f, 1.0f));

    int3 cell = convert_int3(point);
    float3 within = point - convert_float3(cell);
    for (int j = 0; j < 8; j++) {
        int3 corner = (int3)(j & 1, j >> 1 & 1, j >> 2);
        float3 weight = mix(1.0f - within, within, convert_float3(corner));
        float share = grid.scale_counts.w * weight.x * weight.y * weight.z;
        uint both = (uint)(share + 0.5f) | (uint)(share * foam + 0.5f) << 16;
        atomic_add(counts + index_of(inner_node(&grid, cell + corner), grid.nodes), both);
    }
}

// A binomial blur over 3 x 3 x 3 nodes. Beside a solid it divides by the share of the space that is
// open, so that the liquid reaches the solid and leaves no film of air.
kernel void surface_blur(global const uint *restrict counts, Grid grid, global const DrawnSolid *all_solids,
                         int solid_count, global const float4 *meshes, global uint *restrict field) {
    int index = get_global_id(0);
    if (index >= grid.nodes.w) return;
    int3 node = inner_node(&grid, place_of(index, grid.nodes));
    int3 strides = (int3)(1, grid.nodes.x, grid.nodes.x * grid.nodes.y);
    int3 back = (inner_node(&grid, node - 1) - node) * strides, ahead = (inner_node(&grid, node + 1) - node) * strides;
    global const uint *centre = counts + index_of(node, grid.nodes);
    uint liquid = 0, foam = 0;
    for (int k = 0; k < 3; k++) {
        for (int j = 0; j < 3; j++) {
            global const uint *row = centre + (k == 0 ? back.z : k == 1 ? 0 : ahead.z) + (j == 0 ? back.y : j == 1 ? 0 : ahead.y);
            uint a = row[back.x], b = row[0], c = row[ahead.x], doublings = (k & 1) + (j & 1);
            liquid += ((a & 0xffff) + 2 * (b & 0xffff) + (c & 0xffff)) << doublings;
            foam += ((a >> 16) + 2 * (b >> 16) + (c >> 16)) << doublings;
        }
    }
    float2 shares = (float2)((float)liquid, (float)foam) * (1.0f / (64.0f * FULL_COUNTS));

    if (liquid > 0) {
        Solids solids = {all_solids, solid_count, meshes};
        float3 position = world_from_grid(&grid, convert_float3(node));
        float open = 1.0f;
        for (int i = 0; i < solid_count; i++) {
            // The deposit and the blur together spread a step over about two voxels each way.
            open *= smoothstep(-1.8f, 2.0f, distance_to_solid(&solids, i, position) / grid.low_voxel.w);
        }
        shares /= max(open, 0.12f);
        // Stretching the share puts the surface at 0.35 of full density, so that a sheet one
        // particle thick still has one. It levels off at 0.9, which hides the grain of the depths.
        float density = min(shares.x, 0.9f), excess = max(density - 0.5f, 0.0f);
        shares *= (density - 1.25f * excess * excess) / (0.7f * shares.x);
    }
    field[index] = pack_node(shares);
}

// Blurs along the surface and not across it, which removes the particles' grain and leaves the
// level where it is. Each pair of samples gives a second difference. A small one is grain, and is
// evened out. A large one is a crest or a drop, and is kept, as in a bilateral filter.
// `reach` is the distance to the samples, in voxels, and grows from one pass to the next.
kernel void surface_flatten(global const uint *restrict source, Grid grid, float reach, float grain,
                            global uint *restrict target) {
    int index = get_global_id(0);
    if (index >= grid.nodes.w) return;
    uint packed = source[index];
    if ((packed & 0xffff) > 0 && (packed & 0xffff) < 0xffff) {
        int3 node = inner_node(&grid, place_of(index, grid.nodes));
        float3 gradient = gradient_at_node(&grid, source, index_of(node, grid.nodes));
        float2 own = unpack_node(packed);
        float3 normal = gradient * rsqrt(dot(gradient, gradient) + 1e-12f), point = convert_float3(node);
        float change = 0.0f;
        for (int axis = 0; axis < 3; axis++) {
            float3 along = (float3)(axis == 0, axis == 1, axis == 2);
            float3 tangent = (along - normal * dot(along, normal)) * reach;
            float difference = shares_at(&grid, source, inner_point(&grid, point + tangent)).x
                             + shares_at(&grid, source, inner_point(&grid, point - tangent)).x - 2.0f * own.x;
            float relative = difference * difference / (grain * grain);
            change += difference / (1.0f + relative * relative);
        }
        // Moving liquid keeps its longer bumps, which travel with it as ripples.
        float ripples = min(own.y / (MOVING * own.x), 1.0f) * smoothstep(1.0f, 3.0f, reach);
        packed = pack_node((float2)(own.x + 0.18f * (1.0f - ripples) * change, own.y));
    }
    target[index] = packed;
}

// Gives 0 to each brick that holds some of the surface, or foam, and MOST_SKIPPED to the others.
kernel void surface_classify(global const uint *restrict field, Grid grid, global uchar *restrict clearances) {
    int index = get_global_id(0);
    if (index >= grid.bricks.w) return;
    int3 first = place_of(index, grid.bricks) * BRICK, last = min(first + BRICK, grid.nodes.xyz - 1);
    uint least = 0xffff, most = 0, foamiest = 0;
    for (int z = first.z; z <= last.z; z++) {
        for (int y = first.y; y <= last.y; y++) {
            global const uint *row = field + index_of((int3)(0, y, z), grid.nodes);
            for (int x = 0; x <= BRICK; x++) {
                uint node = row[min(first.x + x, last.x)];
                least = min(least, node & 0xffff), most = max(most, node & 0xffff), foamiest = max(foamiest, node);
            }
        }
    }
    bool is_air = unpack_node(most).x < SURFACE_LEVEL;
    bool is_clear_liquid = unpack_node(least).x > SURFACE_LEVEL && unpack_node(foamiest).y < LEAST_FOAM;
    clearances[index] = is_air || is_clear_liquid ? MOST_SKIPPED : 0;
}

// After a pass along each axis, a brick holds its distance from the nearest that had 0, counted in
// bricks along the axis on which it is greatest (Chebyshev's distance).
kernel void surface_clearance(global const uchar *restrict source, Grid grid, int axis, global uchar *restrict target) {
    int index = get_global_id(0);
    if (index >= grid.bricks.w) return;
    int stride = axis == 0 ? 1 : axis == 1 ? grid.bricks.x : grid.bricks.x * grid.bricks.y;
    int side = axis == 0 ? grid.bricks.x : axis == 1 ? grid.bricks.y : grid.bricks.z;
    int along = index / stride % side, least = source[index];
    for (int offset = 1; offset < least; offset++) {
        if (along >= offset) least = min(least, max(offset, (int)source[index - offset * stride]));
        if (along + offset < side) least = min(least, max(offset, (int)source[index + offset * stride]));
    }
    target[index] = least;
}
