// Solves the pressure equation by conjugate gradients, with a multigrid cycle as the preconditioner.
// Vectors are float2, so that two right-hand sides share the work.
//
// A cell's row of the matrix is a float4: its couplings to the cells before it along x, y and z,
// whose entries are minus those, and then its diagonal. A dry cell's row is 0, and its values are
// never read. Each coarser level joins 2 x 2 x 2 cells and sums their rows, so it follows the
// surface and the solids with no geometry of its own (aggregation; Shao, Huang and Michels 2022).
// All levels lie in one buffer, each with a slice of dry cells after it.
//
// The host defines GROUP, the work-group size of the kernels that have barriers.

// A level's cells along each axis, and in w the place of its first.
typedef uint4 Level;

// Summing rows makes a level twice as stiff as the equation is at that spacing.
#define SOFTENING 0.5f

uint cells_of(Level level) {
    return level.x * level.y * level.z;
}

uint3 cell_at(Level level, uint index) {
    uint row = index / level.x;
    return (uint3)(index % level.x, row % level.y, row / level.y);
}

uint place_in(Level level, uint3 at) {
    return level.w + (at.z * level.y + at.y) * level.x + at.x;
}

// Cells are coloured like a chessboard, so that those of one colour can be relaxed at once.
bool is_black(uint3 at) {
    return (at.x + at.y + at.z) & 1u;
}

// The couplings of a cell to its six neighbours, and their places.
typedef struct {
    float couplings[6];
    uint places[6];
} Stencil;

Stencil stencil_at(Level level, global const float4 *rows, uint i) {
    uint row = level.x, slice = level.x * level.y;
    float4 own = rows[i];
    Stencil stencil = {{own.x, own.y, own.z, rows[i + 1u].x, rows[i + row].y, rows[i + slice].z},
                       {i - 1u, i - row, i - slice, i + 1u, i + row, i + slice}};
    return stencil;
}

float2 sum_of_neighbours(Stencil stencil, global const float2 *values) {
    float2 sum = (float2)(0.0f);
#pragma unroll
    for (int side = 0; side < 6; side++) {
        if (stencil.couplings[side] > 0.0f) sum += stencil.couplings[side] * values[stencil.places[side]];
    }
    return sum;
}

uint3 child_of(uint3 at, uint child) {
    return 2u * at + (uint3)(child & 1u, child >> 1 & 1u, child >> 2);
}

kernel void multigrid_coarsen(Level fine, Level coarse, global float4 *rows) {
    uint index = get_global_id(0);
    if (index >= cells_of(coarse)) return;
    uint3 at = cell_at(coarse, index);
    float4 sum = (float4)(0.0f);
    float diagonals = 0.0f;
#pragma unroll
    for (uint child = 0; child < 8u; child++) {
        uint3 part = child_of(at, child);
        if (any(part >= fine.xyz)) continue;
        float4 row = rows[place_in(fine, part)];
        // A coupling between two of the children cancels against both of their diagonals.
        float3 inner = row.xyz * convert_float3(part & 1u);
        sum += (float4)(row.xyz - inner, row.w - 2.0f * (inner.x + inner.y + inner.z));
        diagonals += row.w;
    }
    // Rounding must not leave a sealed body of water with no diagonal.
    sum.w = fmax(sum.w, 1e-5f * diagonals);
    rows[coarse.w + index] = SOFTENING * sum;
}

// The cycle's four passes over a level. `right` is the residual, and `guess` the correction for it.

// A Gauss-Seidel sweep from a guess of 0, red cells and then black. The red ones are just
// right / diagonal, so they are worked out where they are needed.
void relax_from_zero(Level level, uint index, global const float4 *rows, global const float2 *right,
                     global float2 *guess) {
    uint i = level.w + index;
    float diagonal = rows[i].w;
    if (diagonal == 0.0f || !is_black(cell_at(level, index))) return;
    Stencil stencil = stencil_at(level, rows, i);
    float2 sum = right[i];
#pragma unroll
    for (int side = 0; side < 6; side++) {
        uint red = stencil.places[side];
        if (stencil.couplings[side] > 0.0f) sum += right[red] * (stencil.couplings[side] / rows[red].w);
    }
    guess[i] = sum / diagonal;
}

// Sums what that sweep left unsolved, which is all in the red cells, for the coarser level.
void restrict_residual(Level fine, Level coarse, uint index, global const float4 *rows,
                       global float2 *right, global const float2 *guess) {
    if (rows[coarse.w + index].w == 0.0f) return;
    uint3 at = cell_at(coarse, index);
    float2 sum = (float2)(0.0f);
#pragma unroll
    for (uint red = 0; red < 4u; red++) {
        uint3 part = child_of(at, 0x6530u >> 4u * red & 7u);  // children 0, 3, 5 and 6
        if (any(part >= fine.xyz)) continue;
        uint i = place_in(fine, part);
        if (rows[i].w > 0.0f) sum += sum_of_neighbours(stencil_at(fine, rows, i), guess);
    }
    right[coarse.w + index] = sum;
}

// Adds the coarser level's correction to the red cells, and relaxes the black ones against them.
void correct_black(Level fine, Level coarse, uint index, global const float4 *rows,
                   global float2 *guess) {
    uint i = fine.w + index;
    float diagonal = rows[i].w;
    if (diagonal == 0.0f) return;
    uint3 at = cell_at(fine, index);
    if (!is_black(at)) return;
    Stencil stencil = stencil_at(fine, rows, i);
    float2 sum = (float2)(0.0f);
#pragma unroll
    for (int side = 0; side < 6; side++) {
        uint3 step = (uint3)(side % 3 == 0, side % 3 == 1, side % 3 == 2);
        uint parent = place_in(coarse, (side < 3 ? at - step : at + step) / 2u);
        if (stencil.couplings[side] > 0.0f) sum += stencil.couplings[side] * guess[parent];
    }
    guess[i] += sum / diagonal;
}

// Ending on red, where the cycle began, makes it symmetric, as conjugate gradients require.
void relax_red(Level level, uint index, global const float4 *rows, global const float2 *right,
               global float2 *guess) {
    uint i = level.w + index;
    float diagonal = rows[i].w;
    if (diagonal == 0.0f || is_black(cell_at(level, index))) return;
    guess[i] = (right[i] + sum_of_neighbours(stencil_at(level, rows, i), guess)) / diagonal;
}

kernel void multigrid_relax(Level level, global const float4 *rows, global const float2 *right,
                            global float2 *guess) {
    if (get_global_id(0) < cells_of(level)) relax_from_zero(level, get_global_id(0), rows, right, guess);
}

kernel void multigrid_restrict(Level fine, Level coarse, global const float4 *rows,
                               global float2 *right, global const float2 *guess) {
    if (get_global_id(0) < cells_of(coarse)) restrict_residual(fine, coarse, get_global_id(0), rows, right, guess);
}

kernel void multigrid_correct(Level fine, Level coarse, global const float4 *rows, global float2 *guess) {
    if (get_global_id(0) < cells_of(fine)) correct_black(fine, coarse, get_global_id(0), rows, guess);
}

kernel void multigrid_finish(Level level, global const float4 *rows, global const float2 *right,
                             global float2 *guess) {
    if (get_global_id(0) < cells_of(level)) relax_red(level, get_global_id(0), rows, right, guess);
}

// The levels from `first` down to the last, which has one cell, and back up. They are too small to
// be worth a launch for each pass, so one work group takes them all.
kernel void multigrid_bottom(uint first, uint last, global const Level *levels,
                             global const float4 *rows, global float2 *right, global float2 *guess) {
    // Each level has two passes on the way down and two on the way up. The last has only one.
    uint turn = 2u * (last - first);
    for (uint pass = 0; pass <= 2u * turn; pass++) {
        uint depth = first + min(pass, 2u * turn - pass) / 2u;
        Level fine = levels[depth], coarse = levels[min(depth + 1u, last)];
        bool is_down = pass < turn, is_odd = pass & 1u;
        uint count = cells_of(is_down && is_odd ? coarse : fine);
        for (uint index = get_local_id(0); index < count; index += GROUP) {
            if (is_down && !is_odd) relax_from_zero(fine, index, rows, right, guess);
            if (is_down && is_odd) restrict_residual(fine, coarse, index, rows, right, guess);
            if (!is_down && is_odd) correct_black(fine, coarse, index, rows, guess);
            if (!is_down && !is_odd) relax_red(fine, index, rows, right, guess);
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

// Conjugate gradients, in the form that needs one sum over the cells in each iteration
// (Chronopoulos and Gear 1989). `Iteration` in src/models/water/multigrid.rs has the same layout.
typedef struct {
    float2 error;        // residual . guess: about twice the energy of the error that is left
    float2 first_error;
    float2 step;         // how far to go along the search direction
    float2 memory;       // how much of the last direction the next one keeps
} Iteration;

// The sum over a work group, in a fixed order. Only item 0 gets it.
float4 group_sum(float4 value, local float4 *partial) {
    uint item = get_local_id(0);
    partial[item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint half_size = GROUP / 2; half_size > 0u; half_size /= 2u) {
        if (item < half_size) partial[item] += partial[item + half_size];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return partial[0];
}

// Multiplies the guess by the matrix. Each group sums its share of two dot products.
kernel void gradients_multiply(Level level, uint rounds, global const float4 *rows,
                               global const float2 *residual, global const float2 *guess,
                               global float2 *product, global float4 *group_sums) {
    local float4 partial[GROUP];
    float4 sum = (float4)(0.0f);
    for (uint round = 0; round < rounds; round++) {
        uint i = (get_group_id(0) * rounds + round) * GROUP + get_local_id(0);
        if (i >= cells_of(level) || rows[i].w == 0.0f) continue;
        float2 own = guess[i];
        float2 result = rows[i].w * own - sum_of_neighbours(stencil_at(level, rows, i), guess);
        product[i] = result;
        sum += (float4)(residual[i] * own, result * own);
    }
    sum = group_sum(sum, partial);
    if (get_local_id(0) == 0) group_sums[get_group_id(0)] = sum;
}

float2 quotient_or_zero(float2 above, float2 below) {
    return select((float2)(0.0f), above / below, below > 1e-30f);
}

kernel void gradients_choose_step(uint groups, uint is_first, global const float4 *group_sums,
                                  global Iteration *iteration) {
    local float4 partial[GROUP];
    float4 sum = (float4)(0.0f);
    for (uint i = get_local_id(0); i < groups; i += GROUP) sum += group_sums[i];
    sum = group_sum(sum, partial);
    if (get_local_id(0) != 0) return;
    Iteration next = {sum.lo, sum.lo, (float2)(0.0f), (float2)(0.0f)};
    float2 curvature = sum.hi;
    if (!is_first) {
        next.first_error = iteration->first_error;
        next.memory = quotient_or_zero(next.error, iteration->error);
        curvature -= quotient_or_zero(next.memory * next.error, iteration->step);
    }
    next.step = quotient_or_zero(next.error, curvature);
    *iteration = next;
}

// `directions` holds the search direction, and then the matrix times it.
kernel void gradients_advance(uint cells, uint is_first, global const Iteration *iteration,
                              global const float4 *rows, global const float2 *guess,
                              global const float2 *product, global float4 *directions,
                              global float2 *solution, global float2 *residual) {
    uint i = get_global_id(0);
    if (i >= cells || rows[i].w == 0.0f) return;
    float4 direction = (float4)(guess[i], product[i]);
    if (!is_first) direction += iteration->memory.xyxy * directions[i];
    directions[i] = direction;
    solution[i] = (is_first ? (float2)(0.0f) : solution[i]) + iteration->step * direction.lo;
    residual[i] -= iteration->step * direction.hi;
}
