// A uniform grid for finding neighbours, rebuilt every step by a counting sort (after Simon
// Green, "Particle Simulation using CUDA", 2010):
//
//   grid_count -> three scan kernels -> grid_scatter -> grid_gather
//
// Atomics hand out places in an order that differs from run to run, so the last kernel orders
// each cell by particle id. Every sum over neighbours then has one order, and reruns are exact.
//
// A particle is two float4s. The w of its position is its tag, a number that grows with its id.
// The w of its velocity says how crowded it is.
//
// The host defines FIRST_TAG, CROWD_LIMIT and SLOTS; src/physics/grid/params.rs explains them.

// `Layout` in src/physics/grid/params.rs has this layout.
typedef struct {
    float4 low, high;      // the corners of the space, m
    float4 scale;          // cells per metre
    uint4 cells;           // how many there are along each axis; w: the most in one row's search
    float reach;           // neighbours are closer than this, m
    float reach_in_cells;  // the same along y and z, with a margin for rounding; at most 1
    float split;           // cells are this many times shorter along x
    uint fold_bits;        // the table holds 2^fold_bits layers
} Grid;

// A particle's neighbours lie in three by three rows of cells. Each row runs along x, and so is
// one run of the sorted particles.
#define ROWS 9

uint id_of(float4 position) {
    return as_uint(position.w) - FIRST_TAG;
}

// A position in units of cells. Whatever is outside the grid, NaN too, lands in a border cell.
float3 grid_place(Grid grid, float3 position) {
    float3 place = (position - grid.low.xyz) * grid.scale.xyz;
    return fmin(fmax(place, 0.0f), convert_float3(grid.cells.xyz) - 0.5f);
}

// The index of a row's first cell. A space with more layers than the table is folded onto it,
// each fold shifted sideways by Fibonacci hashing. Strangers then share cells, which costs time
// but changes no result.
uint grid_row_start(Grid grid, uint y, uint z) {
    uint area = grid.cells.x * grid.cells.y;
    uint layer = z & ((1u << grid.fold_bits) - 1u);
    uint shift = mul_hi((z >> grid.fold_bits) * 0x9e3779b9u, area);
    return layer * area + shift + y * grid.cells.x;
}

// The sorted particles, from x up to but not including y, that may be within reach in one row.
// An overcrowded row counts as empty, which bounds the work; grid_gather has reported it.
uint2 grid_row(Grid grid, global const uint *starts, float3 place, int row) {
    int side = row % 3 - 1, level = row / 3 - 1;
    int y = (int)place.y + side, z = (int)place.z + level;
    float gap_y = side == 0 ? 0.0f : (float)(side < 0 ? y + 1 : y) - place.y;
    float gap_z = level == 0 ? 0.0f : (float)(level < 0 ? z + 1 : z) - place.z;
    float room = grid.reach_in_cells * grid.reach_in_cells - gap_y * gap_y - gap_z * gap_z;
    if (room <= 0.0f || (uint)y >= grid.cells.y || (uint)z >= grid.cells.z) return (uint2)(0u);

    float half_chord = sqrt(room) * grid.split;
    uint first = (uint)max((int)(place.x - half_chord), 0);
    uint last = min((uint)(place.x + half_chord), grid.cells.x - 1u);
    uint base = grid_row_start(grid, y, z);
    uint2 run = (uint2)(starts[base + first], starts[base + last + 1u]);
    return run.y - run.x > CROWD_LIMIT ? (uint2)(0u) : run;
}

// Stops a particle at a box, taking away its speed into the wall. NaN passes through, to be seen.
void confine(float3 low, float3 high, float3 *position, float3 *velocity) {
    int3 under = *position < low, over = *position > high;
    int3 outward = (under & (*velocity < 0.0f)) | (over & (*velocity > 0.0f));
    *position = select(select(*position, low, under), high, over);
    *velocity = select(*velocity, (float3)(0.0f), outward);
}

// Gives each particle a ticket: its cell, and how many reached that cell before it.
kernel void grid_count(uint first, uint end, Grid grid, global const float4 *positions,
                       global uint *counts, global uint2 *tickets) {
    uint i = first + get_global_id(0);
    if (i >= end) return;
    uint3 at = convert_uint3(grid_place(grid, positions[i].xyz));
    uint cell = grid_row_start(grid, at.y, at.z) + at.x;
    tickets[i] = (uint2)(cell, atomic_inc(&counts[cell]));
}

// The sum of the values of the group's earlier items (Hillis and Steele, 1986). The sum of them
// all is left in the last place of `sums`.
uint sum_before(uint value, local uint *sums) {
    uint me = get_local_id(0);
    sums[me] = value;
    for (uint stride = 1; stride < get_local_size(0); stride *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint earlier = me >= stride ? sums[me - stride] : 0u;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[me] += earlier;
    }
    return sums[me] - value;
}

// The sum of an item's 16 counts.
uint sum_of(global const uint4 *counts) {
    uint4 sum = counts[0] + counts[1] + counts[2] + counts[3];
    return sum.x + sum.y + sum.z + sum.w;
}

// The running sum of four counts, which starts from `*sum` and moves it on.
uint4 running_sum(uint4 counts, uint *sum) {
    uint4 starts = *sum + (uint4)(0u, counts.x, counts.x + counts.y, counts.x + counts.y + counts.z);
    *sum = starts.w + counts.w;
    return starts;
}

// The scan turns the cells' counts into their starts. An item takes 16 cells and a group takes a
// block; the table is a whole number of blocks. First, each block's total.
kernel void grid_sum_blocks(global const uint4 *counts, global uint *blocks, local uint *sums) {
    uint mine = sum_of(counts + 4 * get_global_id(0));
    uint before = sum_before(mine, sums);
    if (get_local_id(0) == get_local_size(0) - 1) blocks[get_group_id(0)] = before + mine;
}

// Second, a single group turns the blocks' totals into their starts.
kernel void grid_scan_blocks(uint count, global uint *blocks, local uint *sums) {
    uint share = (count + get_local_size(0) - 1) / get_local_size(0);
    uint first = get_local_id(0) * share, end = min(first + share, count);
    uint mine = 0;
    for (uint block = first; block < end; block++) mine += blocks[block];
    uint sum = sum_before(mine, sums);
    for (uint block = first; block < end; block++) {
        uint total = blocks[block];
        blocks[block] = sum;
        sum += total;
    }
}

// Third, each cell's start. The counts are left at zero for the next step.
kernel void grid_scan_cells(global uint4 *restrict counts, global const uint *restrict blocks,
                            global uint4 *restrict starts, local uint *sums) {
    size_t first = 4 * get_global_id(0);
    uint mine = sum_of(counts + first);
    uint sum = blocks[get_group_id(0)] + sum_before(mine, sums);
    for (int part = 0; part < 4; part++) {
        starts[first + part] = running_sum(counts[first + part], &sum);
        if (mine > 0) counts[first + part] = (uint4)(0u);
    }
}

// Lists each cell's tags, in the order of arrival.
kernel void grid_scatter(uint first, uint end, global const float4 *positions,
                         global const uint2 *tickets, global const uint *starts,
                         global float *tags) {
    uint i = first + get_global_id(0);
    if (i >= end) return;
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
    if (i >= end) return;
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
    if (SLOTS > 0) origins[place] = i;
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
