// What the models on a neighbour grid share. It follows gpu/grid.cl.
//
// A particle is two float4s. The w of its position is its tag, a number that grows with its id.
// The w of its velocity says how crowded it is.
//
// The host defines SLOTS, the number of float4s that a particle remembers between steps.

// Stops a particle at a box, taking away its speed into the wall. NaN passes through, to be seen.
void confine(float3 low, float3 high, float3 *position, float3 *velocity) {
    int3 under = *position < low, over = *position > high;
    int3 outward = (under & (*velocity < 0.0f)) | (over & (*velocity > 0.0f));
    *position = select(select(*position, low, under), high, over);
    *velocity = select(*velocity, (float3)(0.0f), outward);
}

// Reports a particle that is nowhere, or too fast.
kernel void grid_check(uint count, float top_speed, global const float4 *positions,
                       global const float4 *velocities, global uint *fault) {
    uint i = get_global_id(0);
    if (i >= count) return;
    float3 velocity = velocities[i].xyz;
    bool sound = all(isfinite(positions[i].xyz)) && dot(velocity, velocity) <= top_speed * top_speed;
    if (!sound) atomic_or(fault, 1u);
}

// `tints` is indexed by id. `levels` holds the crowdings at which the level is 0 and 1.
kernel void grid_publish(uint count, float2 levels, uint has_tints, uint in_order,
                         global const float4 *positions, global const float4 *velocities,
                         global const uint *tints, global Vertex *vertices) {
    uint i = get_global_id(0);
    if (i >= count) return;
    float4 position = positions[i], velocity = velocities[i];
    float level = fmin(fmax((velocity.w - levels.x) / (levels.y - levels.x), 0.0f), 1.0f);
    uint tint = has_tints ? tints[id_of(position)] : PLAIN_TINT;
    store_vertex(&vertices[in_order ? id_of(position) : i], position.xyz, level, velocity.xyz, tint);
}

// Writes a record for each id from `first` up to `end`: position, velocity, then what the
// particle remembers. Its memory ends at the first slot whose w is 0.
kernel void grid_collect(uint count, uint first, uint end, global const float4 *positions,
                         global const float4 *velocities, global const float4 *memory,
                         global float4 *records) {
    uint i = get_global_id(0);
    if (i >= count) return;
    uint id = id_of(positions[i]);
    if (id < first || id >= end) return;
    global float4 *record = records + (size_t)(id - first) * (2 + SLOTS);
    record[0] = positions[i];
    record[1] = velocities[i];
    bool ended = false;
    for (int slot = 0; slot < SLOTS; slot++) {
        ended = ended || memory[(size_t)slot * count + i].w == 0.0f;
        record[2 + slot] = ended ? (float4)(0.0f) : memory[(size_t)slot * count + i];
    }
}
