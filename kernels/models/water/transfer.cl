// From the particles to the grid: each spreads its weight and momentum over the nearest faces.

// Lists the particles cell by cell. The order within a cell varies, and nothing depends on it.
kernel void water_order(uint count, global const uint2 *tickets, global const uint *starts,
                        global uint *order) {
    uint i = get_global_id(0);
    if (i >= count) return;
    uint2 ticket = tickets[i];
    order[starts[ticket.x] + ticket.y] = i;
}

// The weights of the centres before, in and after a cell, for a point at `offset` from its centre.
float3 centre_weights(float offset) {
    return (float3)(fmax(-offset, 0.0f), 1.0f - fabs(offset), fmax(offset, 0.0f));
}

// Turns a vector's components so that the one along `axis` comes first.
float3 starting_with(float3 vector, int axis) {
    return axis == 1 ? vector.yzx : axis == 2 ? vector.zxy : vector;
}

// Adds four values to each of the three by three rows that pass by a cell.
void spread(int4 rows[9], float4 values, float3 offset) {
    float3 across = centre_weights(offset.y), up = centre_weights(offset.z);
#pragma unroll
    for (int row = 0; row < 9; row++) {
        rows[row] += convert_int4(values * (along(across, row % 3) * along(up, row / 3)));
    }
}

void add(global int *sum, int value) {
    if (value != 0) atomic_add(sum, value);
}

// A work item sums the particles of one cell by itself, and then adds the result to the grid. That
// takes a third of the atomic additions that the particles would make one by one.
kernel void water_transfer(uint first, uint end, Grid grid, float dt, global const uint *starts,
                           global const uint *order, global const float4 *positions,
                           global const float4 *velocities, global int *sums) {
    uint cell = first + get_global_id(0);
    if (cell >= end) return;
    uint start = starts[cell], stop = starts[cell + 1u];
    if (start == stop) return;
    float3 centre = convert_float3(coordinates_of(grid, cell)) + 0.5f;
    float3 to_cells = dt / grid.cell_share.xyz;

    // The last round is for the centres.
#pragma unroll
    for (int axis = 0; axis < 4; axis++) {
        int4 rows[9];
#pragma unroll
        for (int row = 0; row < 9; row++) rows[row] = (int4)(0);
        for (uint j = start; j < stop; j++) {
            uint i = order[j];
            float3 place = place_of(grid, positions[i].xyz);
            float3 offset = starting_with(place_among_centres(grid, place) - centre, axis);
            float4 values = (float4)(centre_weights(offset.x), 0.0f);
            if (axis < 3) {
                float high = along(place - centre, axis) + 0.5f;
                float2 weights = (float2)(1.0f - high, high);
                values = (float4)(weights, weights * along(velocities[i].xyz * to_cells, axis));
            }
            spread(rows, values * FIXED_POINT, offset);
        }

        uint ahead = stride(grid, axis % 3);
        uint across = stride(grid, (axis + 1) % 3), up = stride(grid, (axis + 2) % 3);
#pragma unroll
        for (int row = 0; row < 9; row++) {
            uint at = cell - across - up + (uint)(row % 3) * across + (uint)(row / 3) * up;
            if (axis < 3) {
                add(&sums[in_plane(grid, WEIGHTS(axis), at)], rows[row].x);
                add(&sums[in_plane(grid, WEIGHTS(axis), at + ahead)], rows[row].y);
                add(&sums[in_plane(grid, MOMENTA(axis), at)], rows[row].z);
                add(&sums[in_plane(grid, MOMENTA(axis), at + ahead)], rows[row].w);
            } else {
                add(&sums[in_plane(grid, CENTRE_WEIGHTS, at - 1u)], rows[row].x);
                add(&sums[in_plane(grid, CENTRE_WEIGHTS, at)], rows[row].y);
                add(&sums[in_plane(grid, CENTRE_WEIGHTS, at + 1u)], rows[row].z);
            }
        }
    }
}
