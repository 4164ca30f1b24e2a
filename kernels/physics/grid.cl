// What the models on a neighbour grid share. It follows gpu/grid.cl and solids.cl.
//
// A particle is two float4s. The w of its position is its tag, a number that grows with its id.
// The w of its velocity says how crowded it is.
//
// The host defines SLOTS, the number of float4s that a particle remembers between steps, and POOL,
// which says whether some places in the arrays may be spare (see pool.cl).

float3 at_most(float3 vector, float limit) {
    float length_squared = dot(vector, vector);
    return length_squared > limit * limit ? vector * (limit * rsqrt(length_squared)) : vector;
}

// Moves a particle for a step, no faster than a limit, and keeps its centre `core` away from the
// solids. `least_leeway` is the least of its leeways among them.
void fly(constant Solid *solids, global const float *grids, float least_leeway, float core,
         float speed_limit, float dt, float3 *position, float3 *velocity) {
    *velocity = at_most(*velocity, speed_limit);
#if SOLIDS
    if (length(*velocity) * dt + core > least_leeway) {
        move_among_solids(solids, grids, position, velocity, core, dt);
        *velocity = at_most(*velocity, speed_limit);
        return;
    }
#endif
    *position += *velocity * dt;
}

void make_spare(global float4 *position, global float4 *velocity) {
    *position = (float4)(WAITING);
    *velocity = (float4)(0.0f);
}

void hide_vertex(global Vertex *vertex) {
    store_vertex(vertex, (float3)(0.0f), -1.0f, (float3)(0.0f), PLAIN_TINT);
}

// Stops a particle at a box, taking away its speed into the wall. NaN passes through, to be seen.
void confine(float3 low, float3 high, float3 *position, float3 *velocity) {
    int3 under = *position < low, over = *position > high;
    int3 outward = (under & (*velocity < 0.0f)) | (over & (*velocity > 0.0f));
    *position = select(select(*position, low, under), high, over);
    *velocity = select(*velocity, (float3)(0.0f), outward);
}

// Sets bit 0 of `fault` for a particle that is nowhere or too fast, and bit 1 for one that the
// speed limit holds back.
kernel void grid_check(uint count, float top_speed, float limited_speed, global const float4 *positions,
                       global const float4 *velocities, global uint *fault) {
    uint i = get_global_id(0);
    if (i >= count) return;
    float3 velocity = velocities[i].xyz;
    bool sound = all(isfinite(positions[i].xyz)) && dot(velocity, velocity) <= top_speed * top_speed;
    if (!sound) atomic_or(fault, 1u);
    if (dot(velocity, velocity) > limited_speed * limited_speed) atomic_or(fault, 2u);
}

// `tints` is indexed by id. `levels` holds the crowdings at which the level is 0 and 1.
kernel void grid_publish(uint count, float2 levels, uint has_tints, uint in_order,
                         global const float4 *positions, global const float4 *velocities,
                         global const uint *tints, global Vertex *vertices) {
    uint i = get_global_id(0);
    if (i >= count) return;
    float4 position = positions[i], velocity = velocities[i];
    if (POOL && is_spare(position)) {
        if (!in_order) hide_vertex(vertices + i);
        return;
    }
    float level = fmin(fmax((velocity.w - levels.x) / (levels.y - levels.x), 0.0f), 1.0f);
    uint tint = has_tints ? tints[id_of(position)] : PLAIN_TINT;
    store_vertex(&vertices[in_order ? id_of(position) : i], position.xyz, level, velocity.xyz, tint);
}

// A particle's record: position, velocity, then what it remembers, up to the first slot whose w is 0.
void write_record(global float4 *record, float4 position, float4 velocity, global const float4 *memory,
                  uint count) {
    record[0] = position;
    record[1] = velocity;
    bool ended = false;
    for (int slot = 0; slot < SLOTS; slot++) {
        float4 known = ended ? (float4)(0.0f) : memory[(size_t)slot * count];
        record[2 + slot] = known;
        ended = known.w == 0.0f;
    }
}

// Writes a record for each id from `first` up to `end`, unless it waits in the pool.
kernel void grid_collect(uint count, uint first, uint end, global const float4 *positions,
                         global const float4 *velocities, global const float4 *memory,
                         global float4 *records) {
    uint i = get_global_id(0);
    if (i >= count || is_spare(positions[i])) return;
    uint id = id_of(positions[i]);
    if (id < first || id >= end) return;
    write_record(records + (size_t)(id - first) * (2 + SLOTS), positions[i], velocities[i], memory + i, count);
}

// For a gauge: counts the particles in an upright column, and writes the records of up to `most`
// of them, in any order.
kernel void grid_column(uint count, uint most, float2 axis, float radius, global const float4 *positions,
                        global const float4 *velocities, global const float4 *memory,
                        global float4 *records, global uint *found) {
    uint i = get_global_id(0);
    if (i >= count || is_spare(positions[i])) return;
    float2 offset = positions[i].xy - axis;
    if (!(dot(offset, offset) < radius * radius)) return;
    uint place = atomic_inc(found);
    if (place < most) write_record(records + (size_t)place * (2 + SLOTS), positions[i], velocities[i], memory + i, count);
}
