// The staggered (MAC) grid that water's kernels share (Harlow and Welch 1965).
//
// Pressure belongs to a cell's centre, and each component of velocity to the face that it crosses.
// A cell owns its three low faces and its low corner, which is called a node. One layer of empty
// cells surrounds the tank, so that no kernel has to test whether a neighbour exists.
//
// On the grid, lengths are in cells and times are in substeps.

// `Grid` in src/models/water/params.rs has the same layout.
typedef struct {
    uint4 size;          // the cells along each axis, the outer layer included; w is their product
    float4 origin_side;  // the low corner of cell 0; w is the side of a cube of a cell's volume
    float4 cell_share;   // a cell's sides in metres; w is the share of a cell that a particle fills
    float4 aspect_open;  // (side / sides)^2; w is 1 if the tank has no lid
} Grid;

// `Substep` in src/models/water/params.rs has the same layout.
typedef struct {
    float4 gravity_dt;
    float time;
    float flip;       // the share of its own velocity that a particle keeps
    float foam_gain;  // the foam made by a slip of 1 m/s
    float foam_kept;  // the share of foam that lasts the substep
} Substep;

// Sums over particles are integers in units of 1 / FIXED_POINT. Integer addition gives the same
// result in any order, which makes every run the same.
#define FIXED_POINT 262144.0f

// `sums` holds seven planes of a value for each cell: the weight and the momentum of the faces of
// each axis, and then the weight of the centres.
#define WEIGHTS(axis) (2 * (axis))
#define MOMENTA(axis) (2 * (axis) + 1)
#define CENTRE_WEIGHTS 6

// A cell is water if particles fill more than this share of the room around its centre.
#define WET 0.5f

// The place of a cell's value in one of a buffer's planes.
size_t in_plane(Grid grid, int plane, uint cell) {
    return (size_t)plane * grid.size.w + cell;
}

// What to add to a cell's index to reach the next cell along an axis.
uint stride(Grid grid, int axis) {
    return axis == 0 ? 1u : axis == 1 ? grid.size.x : grid.size.x * grid.size.y;
}

uint index_of(Grid grid, uint3 at) {
    return (at.z * grid.size.y + at.y) * grid.size.x + at.x;
}

uint3 coordinates_of(Grid grid, uint cell) {
    uint row = cell / grid.size.x;
    return (uint3)(cell % grid.size.x, row % grid.size.y, row / grid.size.y);
}

bool is_in_tank(Grid grid, uint3 at) {
    return all(at >= 1u) && all(at + 2u <= grid.size.xyz);
}

float along(float3 vector, int axis) {
    return axis == 0 ? vector.x : axis == 1 ? vector.y : vector.z;
}

// A position in cells, kept inside the tank.
float3 place_of(Grid grid, float3 position) {
    float3 place = (position - grid.origin_side.xyz) / grid.cell_share.xyz;
    return fmin(fmax(place, 1.0f), convert_float3(grid.size.xyz) - 1.001f);
}

// The same, kept between the outermost centres. That gives a cell by a wall the weight that would
// fall beyond it, as if the wall were a mirror.
float3 place_among_centres(Grid grid, float3 place) {
    return fmin(fmax(place, 1.5f), convert_float3(grid.size.xyz) - 1.5f);
}

// The share of a centre's weight that is on the near side of a plane at this distance from it. A
// particle's weight falls linearly to 0 over one cell, and this is the integral of that.
float share_within(float distance) {
    float beyond = 1.0f - fmin(fabs(distance), 1.0f);
    return distance > 0.0f ? 1.0f - 0.5f * beyond * beyond : 0.5f * beyond * beyond;
}

// The inverse: how far inside the water a centre is, given how full its surroundings are.
float depth_of(float fullness) {
    return fullness > 0.5f ? 1.0f - sqrt(2.0f * fmax(1.0f - fullness, 0.0f)) : sqrt(2.0f * fullness) - 1.0f;
}
