// Sorts particles into the cells of grid.cl by a counting sort (after Simon Green, "Particle
// Simulation using CUDA", 2010):
//
//   grid_count -> a scan of the counts -> grid_scatter -> grid_gather
//
// Atomics hand out places in an order that differs from run to run, so the last kernel orders
// each cell by particle id. Every sum over neighbours then has one order, and reruns are exact.
//
// Defined by the host:
//   KEEPS_ORIGINS  1 to record where each sorted particle came from

// Gives each particle a ticket: its cell, and how many reached that cell before it.
kernel void grid_count(uint first, uint end, Grid grid, global const float4 *positions,
                       global uint *counts, global uint2 *tickets) {
    uint i = first + get_global_id(0);
    if (i >= end || is_spare(positions[i])) return;
    uint3 at = convert_uint3(grid_place(grid, positions[i].xyz));
    uint cell = grid_row_start(grid, at.y, at.z) + at.x;
    tickets[i] = (uint2)(cell, atomic_inc(&counts[cell]));
}

// Lists each cell's tags, in the order of arrival.
kernel void grid_scatter(uint first, uint end, global const float4 *positions,
                         global const uint2 *tickets, global const uint *starts,
                         global float *tags) {
    uint i = first + get_global_id(0);
    if (i >= end || is_spare(positions[i])) return;
    uint2 ticket = tickets[i];
    tags[starts[ticket.x] + ticket.y] = positions[i].w;
}

// Moves each particle to its cell, behind those of the cell that have a lower id.
kernel void grid_gather(uint first, uint end, Grid grid, global const float4 *positions,
                        global const float4 *velocities, global const uint2 *tickets,
                        global const uint *starts, global const float *tags,
                        global float4 *sorted_positions, global float4 *sorted_velocities,
                        global uint *origins, global uint *fault) {
    uint i = first + get_global_id(0);
    if (i >= end || is_spare(positions[i])) return;
    float4 position = positions[i];
    uint2 ticket = tickets[i];
    uint start = starts[ticket.x], stop = starts[ticket.x + 1u];
    if (starts[ticket.x + grid.cells.w] - start > CROWD_LIMIT) atomic_or(fault, 1u);

    uint place = start;
    if (stop - start > CROWD_LIMIT) {
        place += ticket.y;  // no search looks into this cell, so any order will do
    } else {
        for (uint j = start; j < stop; j++) place += tags[j] < position.w;
    }
    sorted_positions[place] = position;
    sorted_velocities[place] = velocities[i];
    if (KEEPS_ORIGINS) origins[place] = i;
}

// For checking the grid: flips bit j of row i of a matrix whenever i finds j within reach.
kernel void grid_neighbours(uint count, Grid grid, global const uint *starts,
                            global const float4 *positions, global uint *matrix) {
    uint i = get_global_id(0);
    if (i >= count) return;
    float4 position = positions[i];
    global uint *bits = matrix + (size_t)id_of(position) * ((count + 31u) / 32u);
    float3 place = grid_place(grid, position.xyz);
    for (int row = 0; row < ROWS; row++) {
        uint2 run = grid_row(grid, starts, place, row);
        for (uint j = run.x; j < run.y; j++) {
            float3 offset = position.xyz - positions[j].xyz;
            uint id = id_of(positions[j]);
            if (dot(offset, offset) < grid.reach * grid.reach) bits[id / 32u] ^= 1u << id % 32u;
        }
    }
}
