// The taps and drains of the models on a neighbour grid. It follows random.cl, taps.cl and solids.cl.
//
// A particle that waits in the pool has no place in the arrays: `waiting` marks its id, and a spare
// place holds the position WAITING. The sort drops the spare places, so after a step they are last.

// The range of the speeds in a jet, as a share of the tap's. At one speed its discs would stay whole,
// and draw apart as they fall.
#define JET_SCATTER 0.2f

// Gives the step's births to the waiting particles with the lowest ids. `ranks` is the scan of
// `waiting`. A birth is left out if a wall, a solid or another particle is in its way: `room` has
// the least distances from a surface and from a particle. `fresh` is a newborn's crowding.
kernel void pool_pour(uint count, uint births_count, Births births, Grid grid, float2 room,
                      float fresh, float dt, constant Solid *solids, global const float *grids,
                      global const uint *starts, global const uint *ranks, global uint *waiting,
                      global float4 *positions, global float4 *velocities, global float4 *memory) {
    uint id = get_global_id(0);
    if (id >= count || !waiting[id] || ranks[id] >= births_count) return;
    float3 position, velocity;
    tap_birth(&births, ranks[id], &position, &velocity);
    velocity *= 1.0f + JET_SCATTER * (unit_interval(mix_bits(id)) - 0.5f);

    if (any(fmin(position - grid.low.xyz, grid.high.xyz - position) < room.x)) return;
#if SOLIDS
    for (int i = 0; i < SOLIDS; i++) {
        float3 seen = relative_to(solids + i, position, velocity, dt).position;
        if (solid_surface(solids + i, grids, seen).distance < room.x) return;
    }
#endif
    float3 place = grid_place(grid, position);
    for (int row = 0; row < ROWS; row++) {
        uint2 run = grid_row(grid, starts, place, row);
        for (uint j = run.x; j < run.y; j++) {
            float3 offset = position - positions[j].xyz;
            if (dot(offset, offset) < room.y * room.y) return;
        }
    }

    uint spare = grid_total(grid, starts) + ranks[id];
    positions[spare] = (float4)(position, as_float(FIRST_TAG + id));
    velocities[spare] = (float4)(velocity, fresh);
    if (SLOTS > 0) memory[spare] = (float4)(0.0f);
    waiting[id] = 0;
}

// Returns to the pool the particles that are in a drain.
kernel void pool_drain(uint count, Drains drains, global uint *waiting, global float4 *positions,
                       global float4 *velocities) {
    uint i = get_global_id(0);
    if (i >= count || !is_in_drain(&drains, positions[i].xyz)) return;
    waiting[id_of(positions[i])] = 1;
    make_spare(positions + i, velocities + i);
}

// Hides the waiting particles among vertices that are in the order of the ids.
kernel void pool_hide(uint count, global const uint *waiting, global Vertex *vertices) {
    uint id = get_global_id(0);
    if (id < count && waiting[id]) hide_vertex(vertices + id);
}
