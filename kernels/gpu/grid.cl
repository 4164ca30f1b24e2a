// Searching a uniform grid for a particle's neighbours. grid_sort.cl sorts the particles into its
// cells, and a kernel then loops over `grid_row` for each of the ROWS; see `grid_neighbours` there.
//
// The w of a particle's position is its tag, a number that grows with its id.
//
// The host defines FIRST_TAG and CROWD_LIMIT; src/gpu/grid/layout.rs explains them.

// `GridLayout` in src/gpu/grid/layout.rs has this layout.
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

// A position whose x is 1e30 marks a spare place in the arrays. The sort leaves it out.
bool is_spare(float4 position) {
    return position.x == 1e30f;
}

// How many particles have been sorted: the start of the cell after the last.
uint grid_total(Grid grid, global const uint *starts) {
    return starts[min(grid.cells.z, (1u << grid.fold_bits) + 1u) * grid.cells.x * grid.cells.y];
}

// A position in units of cells. Whatever is outside the grid, NaN too, lands in a border cell.
float3 grid_place(Grid grid, float3 position) {
    float3 place = (position - grid.low.xyz) * grid.scale.xyz;
    return fmin(fmax(place, 0.0f), convert_float3(grid.cells.xyz) - 0.5f);
}

// The index of a row's first cell. A space with more layers than the table is folded onto it,
// each fold shifted sideways by Fibonacci hashing. Distant particles then share cells, which costs
// time but changes no result.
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
