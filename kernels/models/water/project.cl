// Makes the grid's flow incompressible: sets up the pressure equation, and applies its solution.
//
// Two equations with one matrix are solved together, as the lanes of a float2:
//   x  the pressure, which takes the divergence out of the velocity;
//   y  a shift that evens out the particles, so that the small errors of each step never add up
//      to a change of volume (Kugelstadt and others, "Implicit Density Projection", 2019).
//
// `openings` holds the share of each low face that is not solid, and in w the share of the room
// around the centre. Flow through a face counts by that share (Batty, Bertails and Bridson 2007).

// The share of a cell's crowding that one substep corrects, and the most crowding that counts.
#define CORRECTION 0.5f
#define MOST_CROWDING 0.6f
// The surface is taken to be at least this far from a wet centre, to keep the matrix well scaled.
#define LEAST_DEPTH 0.02f
// A face that is less open than this is shut.
#define LEAST_OPENING 0.05f
// A trace of compressibility, without which water that touches no air would have no solution.
#define COMPLIANCE 1e-6f

// Sides 0 to 2 are a cell's low faces, and 3 to 5 its high ones.
uint neighbour_of(Grid grid, uint cell, int side) {
    return side < 3 ? cell - stride(grid, side) : cell + stride(grid, side - 3);
}

// The cell that owns the face on a side.
uint owner_of(Grid grid, uint cell, int side) {
    return side < 3 ? cell : neighbour_of(grid, cell, side);
}

float opening(global const float4 *openings, uint owner, int axis) {
    return ((global const float *)&openings[owner])[axis];
}

// The share of a face that is outside the solids, from the distances at its corners. It is exact
// where a flat surface crosses the face along one of its sides.
float open_share(float4 distances) {
    float share = dot(fmax(distances, 0.0f), (float4)(1.0f)) / fmax(dot(fabs(distances), (float4)(1.0f)), 1e-30f);
    return share < LEAST_OPENING ? 0.0f : share;
}

// Finds the openings from the distance of each node to the solids, in metres.
kernel void water_open(Grid grid, global const float2 *nodes, global float4 *openings) {
    uint cell = get_global_id(0);
    if (cell >= grid.size.w) return;
    uint3 at = coordinates_of(grid, cell);
    float4 open = (float4)(0.0f);
    if (is_in_tank(grid, at)) {
        global const float2 *low = nodes + cell, *high = low + stride(grid, 2);
        uint row = stride(grid, 1);
        float4 below = (float4)(low[0].x, low[1].x, low[row].x, low[row + 1u].x);
        float4 above = (float4)(high[0].x, high[1].x, high[row].x, high[row + 1u].x);
        open.xyz = (float3)(open_share((float4)(below.even, above.even)),
                            open_share((float4)(below.lo, above.lo)), open_share(below));
        open.xyz = select(open.xyz, (float3)(0.0f), at == 1u);
        open.w = share_within(dot(below + above, (float4)(0.125f)) / grid.origin_side.w);
    } else if (grid.aspect_open.w > 0.0f && at.z + 1u == grid.size.z) {
        open.z = 1.0f;
    }
    openings[cell] = open;
}

// The share of a cell's volume that the particles around its centre would fill.
float density_at(Grid grid, global const int *sums, uint cell) {
    return (float)(uint)sums[in_plane(grid, CENTRE_WEIGHTS, cell)] * (grid.cell_share.w / FIXED_POINT);
}

// A face's weight and momentum.
float2 sums_at(Grid grid, global const int *sums, uint owner, int axis) {
    return (float2)((float)(uint)sums[in_plane(grid, WEIGHTS(axis), owner)],
                    (float)sums[in_plane(grid, MOMENTA(axis), owner)]);
}

// The velocity across a face beside water. If few particles are near, the next faces help.
float flow_at(Grid grid, global const int *sums, uint owner, int axis) {
    float2 sum = sums_at(grid, sums, owner, axis);
    if (sum.x < 0.01f * FIXED_POINT) {
        for (int side = 0; side < 6; side++) sum += sums_at(grid, sums, neighbour_of(grid, owner, side), axis);
    }
    return sum.y / fmax(sum.x, 1.0f);
}

// How full of water the room around each centre is. The surface is where that is a half.
kernel void water_fill(Grid grid, global const int *sums, global const float4 *openings,
                       global float *fullness) {
    uint cell = get_global_id(0);
    if (cell >= grid.size.w) return;
    float room = openings[cell].w, density = density_at(grid, sums, cell);
    float full = room > 0.0f ? density / room : 0.0f;
    if (room > 0.0f && (room < 1.0f || (density > 0.0f && full <= WET))) {
        float2 around = (float2)(0.0f);
        bool is_enclosed = true, is_shut = true;
        for (int side = 0; side < 6; side++) {
            float open = opening(openings, owner_of(grid, cell, side), side % 3);
            if (open == 0.0f) continue;
            uint next = neighbour_of(grid, cell, side);
            float2 other = (float2)(density_at(grid, sums, next), openings[next].w);
            around += open * other;
            is_enclosed = is_enclosed && other.x > WET * other.y;
            is_shut = false;
        }
        // A cell that is mostly solid has too few particles to judge by, so its neighbours help.
        float2 pooled = (float2)(density, room) + around * fmax(1.0f - 1.5f * room, 0.0f);
        full = is_shut ? 0.0f : pooled.x / pooled.y;
        // A chance gap between particles deep in the water is no bubble.
        if (is_enclosed && !is_shut) full = fmax(full, WET + 0.01f);
    }
    fullness[cell] = full;
}

// How far the surface is from a wet centre towards a dry one. The pressure is 0 just there, and not
// at the dry centre, which lets waves be lower than a cell (the ghost fluid method; Gibou 2002).
float reach_to_surface(float wet, float dry) {
    float depth = depth_of(wet);
    return fmax(depth / fmax(depth - depth_of(dry), 1e-6f), LEAST_DEPTH);
}

// Writes a cell's row of the matrix, as kernels/models/water/multigrid.cl takes it, and its
// right-hand side. `solid_flows` is read only if a solid moves.
kernel void water_assemble(Grid grid, uint solids_move, global const int *sums,
                           global const float4 *openings, global const float4 *solid_flows,
                           global const float *fullness, global float4 *rows, global float2 *right) {
    uint cell = get_global_id(0);
    if (cell >= grid.size.w) return;
    float full = fullness[cell];
    if (full <= WET) {
        rows[cell] = (float4)(0.0f);
        return;
    }
    float couplings[6], diagonal = COMPLIANCE, outflow = 0.0f;
    bool touches_air = false;
#pragma unroll
    for (int side = 0; side < 6; side++) {
        int axis = side % 3;
        uint owner = owner_of(grid, cell, side);
        float open = opening(openings, owner, axis), flow = 0.0f;
        couplings[side] = 0.0f;
        if (open > 0.0f) {
            float other = fullness[neighbour_of(grid, cell, side)];
            float coupling = open * along(grid.aspect_open.xyz, axis);
            if (other > WET) {
                couplings[side] = coupling;
            } else {
                coupling /= reach_to_surface(full, other);
                touches_air = true;
            }
            diagonal += coupling;
            flow = open * flow_at(grid, sums, owner, axis);
        }
        if (solids_move) flow += (1.0f - open) * opening(solid_flows, owner, axis);
        outflow += side < 3 ? -flow : flow;
    }
    // At the surface, some of the room around a centre is air, and is not to be filled.
    float room = openings[cell].w;
    float crowding = clamp(density_at(grid, sums, cell) - room, touches_air ? 0.0f : -MOST_CROWDING, MOST_CROWDING);
    rows[cell] = (float4)(couplings[0], couplings[1], couplings[2], diagonal);
    right[cell] = (float2)(-outflow, CORRECTION * crowding * room);
}

// Subtracts the pressure's gradient on the open faces beside water. `projected` gets three planes
// of the new velocity and the shift, and `is_projected` a bit for each face that has them.
kernel void water_project(Grid grid, global const int *sums, global const float4 *openings,
                          global const float *fullness, global const float2 *solution,
                          global float2 *projected, global uchar *is_projected) {
    uint cell = get_global_id(0);
    if (cell >= grid.size.w) return;
    uint bits = 0u;
    float full = fullness[cell];
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        if (cell < stride(grid, axis)) continue;
        uint before = cell - stride(grid, axis);
        float other = fullness[before];
        if ((full <= WET && other <= WET) || opening(openings, cell, axis) == 0.0f) continue;
        float2 rise = full <= WET    ? -solution[before] / reach_to_surface(other, full)
                      : other <= WET ? solution[cell] / reach_to_surface(full, other)
                                     : solution[cell] - solution[before];
        float2 change = -rise * along(grid.aspect_open.xyz, axis);
        projected[in_plane(grid, axis, cell)] =
            (float2)(flow_at(grid, sums, cell, axis) + change.x, clamp(change.y, -0.5f, 0.5f));
        bits |= 1u << axis;
    }
    is_projected[cell] = (uchar)bits;
}

// A face in the air or in a solid moves with the nearest projected faces, if any is within a cell.
float2 extrapolated(Grid grid, global const float2 *projected, global const uchar *is_projected,
                    uint cell, int axis, float2 otherwise) {
    float3 sum = (float3)(0.0f);
    for (int near = 0; near < 27; near++) {
        int3 offset = (int3)(near % 3, near / 3 % 3, near / 9) - 1;
        uint other = cell + index_of(grid, as_uint3(offset));
        if (other >= grid.size.w || !(is_projected[other] >> axis & 1)) continue;
        uint3 steps = abs(offset);
        float weight = (float)(512u >> 3u * (steps.x + steps.y + steps.z));
        sum += weight * (float3)(projected[in_plane(grid, axis, other)], 1.0f);
    }
    return sum.z > 0.0f ? sum.xy / sum.z : otherwise;
}

// Writes what the particles take from the grid. `faces` gets three planes, of the distance to move
// and of what to add to `flip` times a particle's own velocity. That is FLIP, which passes on only
// the grid's change, blended with PIC, which passes on its velocity (Zhu and Bridson 2005).
// `centres` gets the pressure and the fullness.
kernel void water_faces(Grid grid, float flip, global const int *sums,
                        global const float *fullness, global const float2 *solution,
                        global const float2 *projected, global const uchar *is_projected,
                        global float2 *faces, global float2 *centres) {
    uint cell = get_global_id(0);
    if (cell >= grid.size.w) return;
    float full = fullness[cell];
    centres[cell] = (float2)(full > WET ? solution[cell].x : 0.0f, full);
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        float2 result = (float2)(0.0f);
        if (sums[in_plane(grid, WEIGHTS(axis), cell)] != 0) {
            float2 sum = sums_at(grid, sums, cell, axis);
            float before = sum.y / sum.x;
            float2 after = (float2)(before, 0.0f);
            float face = along(convert_float3(coordinates_of(grid, cell)), axis);
            bool is_low = face == 1.0f, is_high = face + 1.0f == along(convert_float3(grid.size.xyz), axis);
            if (is_projected[cell] >> axis & 1) {
                after = projected[in_plane(grid, axis, cell)];
            } else if (is_low || (is_high && !(axis == 2 && grid.aspect_open.w > 0.0f))) {
                // Nothing passes the tank's wall, but spray is free to leave it.
                bool is_wet = fullness[is_low ? cell : cell - stride(grid, axis)] > WET;
                after.x = is_wet ? 0.0f : is_low ? fmax(before, 0.0f) : fmin(before, 0.0f);
            } else {
                after = extrapolated(grid, projected, is_projected, cell, axis, after);
            }
            result = (float2)(after.x + after.y, after.x - flip * before);
        }
        faces[in_plane(grid, axis, cell)] = result;
    }
}
