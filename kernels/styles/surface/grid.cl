// The grid that holds the liquid, and how to read it between its nodes.
//
// A node holds two 16-bit numbers: the share of the space around it that is liquid, and that share
// weighted by the liquid's unrest, which rises to MOVING with speed and on to 1 with foam. The
// surface is where the first equals SURFACE_LEVEL. Nodes lie at the centres of the voxels that fill
// the tank, with BORDER more on each side that repeat the outermost. So the liquid meets the walls
// squarely, and no read needs a check. Lengths here are in voxels.

#define BORDER 2
// Cells along a side of a brick, which is the unit in which rays skip space.
#define BRICK 4
#define SURFACE_LEVEL 0.5f
#define MOVING 0.125f
// Less unrest than this shows no foam.
#define LEAST_FOAM 0.16f

// The layout of the one in src/styles/surface/grid.rs.
typedef struct {
    float4 low_voxel;     // the tank's low corner, and the side of a voxel, in metres
    float4 high_spacing;  // its high corner, and the spacing of particles
    float4 scale_counts;  // voxels for each metre, and what one particle adds to the grid
    int4 nodes;           // w: all of them
    int4 bricks;          // w: all of them
} Grid;

int3 place_of(int index, int4 size) {
    int row = index / size.x;
    return (int3)(index - row * size.x, row % size.y, row / size.y);
}

int index_of(int3 place, int4 size) {
    return (place.z * size.y + place.y) * size.x + place.x;
}

float3 grid_from_world(const Grid *grid, float3 position) {
    return (position - grid->low_voxel.xyz) * grid->scale_counts.xyz + (BORDER - 0.5f);
}

float3 world_from_grid(const Grid *grid, float3 point) {
    return (point - (BORDER - 0.5f)) / grid->scale_counts.xyz + grid->low_voxel.xyz;
}

// The nearest node that is not in the border.
int3 inner_node(const Grid *grid, int3 node) {
    return clamp(node, (int3)(BORDER), grid->nodes.xyz - (BORDER + 1));
}

// The nearest point in the tank. One that is not a number goes to a corner.
float3 inner_point(const Grid *grid, float3 point) {
    return fmin(fmax(point, BORDER - 0.5f), convert_float3(grid->nodes.xyz) - (BORDER + 0.5f));
}

float2 unpack_node(uint node) {
    return (float2)((float)(node & 0xffff), (float)(node >> 16)) * (1.0f / 65535.0f);
}

uint pack_node(float2 shares) {
    uint2 whole = convert_uint2(clamp(shares, 0.0f, 1.0f) * 65535.0f + 0.5f);
    return whole.x | whole.y << 16;
}

// The shares of liquid and unrest at a point in the tank, by trilinear interpolation.
float2 shares_at(const Grid *grid, global const uint *field, float3 point) {
    int3 cell = convert_int3(point);
    float3 within = point - convert_float3(cell);
    int row = grid->nodes.x, slice = row * grid->nodes.y;
    global const uint *at = field + index_of(cell, grid->nodes);
    uint4 below = (uint4)(at[0], at[1], at[row], at[row + 1]);
    uint4 above = (uint4)(at[slice], at[slice + 1], at[slice + row], at[slice + row + 1]);
    float4 liquid = mix(convert_float4(as_int4(below & 0xffff)), convert_float4(as_int4(above & 0xffff)), within.z);
    float4 foam = mix(convert_float4(as_int4(below >> 16)), convert_float4(as_int4(above >> 16)), within.z);
    float4 edges = mix((float4)(liquid.lo, foam.lo), (float4)(liquid.hi, foam.hi), within.y);
    return mix(edges.even, edges.odd, within.x) * (1.0f / 65535.0f);
}

// The gradient of the liquid's share at a node, by central differences.
float3 gradient_at_node(const Grid *grid, global const uint *field, int index) {
    int row = grid->nodes.x, slice = row * grid->nodes.y;
    uint3 ahead = (uint3)(field[index + 1], field[index + row], field[index + slice]);
    uint3 behind = (uint3)(field[index - 1], field[index - row], field[index - slice]);
    return (convert_float3(ahead & 0xffff) - convert_float3(behind & 0xffff)) * (0.5f / 65535.0f);
}

// The weights of four nodes in a cubic B-spline, and their first and second derivatives.
typedef struct {
    float4 value, slope, bend;
} Spline;

Spline cubic_spline(float t) {
    float s = 1.0f - t;
    Spline spline = {
        (float4)(s * s * s, 4.0f + t * t * (3.0f * t - 6.0f), 4.0f + s * s * (3.0f * s - 6.0f), t * t * t) / 6.0f,
        (float4)(-s * s, t * (3.0f * t - 4.0f), s * (4.0f - 3.0f * s), t * t) * 0.5f,
        (float4)(s, 3.0f * t - 2.0f, 3.0f * s - 2.0f, t)};
    return spline;
}

// The surface's outward normal at a point in the tank, and in w its curvature. They come from a
// cubic spline, so that reflections have no kinks at the edges of cells, however close the eye is.
float4 normal_and_curvature(const Grid *grid, global const uint *field, float3 point) {
    int3 cell = convert_int3(point);
    float3 within = point - convert_float3(cell);
    Spline x = cubic_spline(within.x), y = cubic_spline(within.y), z = cubic_spline(within.z);
    int row = grid->nodes.x, slice = row * grid->nodes.y;
    global const uint *at = field + index_of(cell - 1, grid->nodes);

    // Sums over y and z for a row of four along x, named after the axes of their derivatives.
    float4 plain = 0.0f, by_y = 0.0f, by_z = 0.0f, by_yy = 0.0f, by_yz = 0.0f, by_zz = 0.0f;
    for (int k = 0; k < 4; k++, at += slice) {
        float4 a = convert_float4(as_int4(vload4(0, at) & 0xffff));
        float4 b = convert_float4(as_int4(vload4(0, at + row) & 0xffff));
        float4 c = convert_float4(as_int4(vload4(0, at + 2 * row) & 0xffff));
        float4 d = convert_float4(as_int4(vload4(0, at + 3 * row) & 0xffff));
        float4 value = a * y.value.x + b * y.value.y + c * y.value.z + d * y.value.w;
        float4 slope = a * y.slope.x + b * y.slope.y + c * y.slope.z + d * y.slope.w;
        float4 bend = a * y.bend.x + b * y.bend.y + c * y.bend.z + d * y.bend.w;
        plain += value * z.value.x, by_y += slope * z.value.x, by_yy += bend * z.value.x;
        by_z += value * z.slope.x, by_yz += slope * z.slope.x, by_zz += value * z.bend.x;
        z.value = z.value.yzwx, z.slope = z.slope.yzwx, z.bend = z.bend.yzwx;
    }
    float3 gradient = (float3)(dot(plain, x.slope), dot(by_y, x.value), dot(by_z, x.value));
    float steepness = sqrt(dot(gradient, gradient));
    if (!(steepness > 1.0f)) return (float4)(0.0f, 0.0f, 1.0f, 1.0f);

    // The curvature is the norm of the Hessian's part in the tangent plane, over the gradient's.
    float3 squares = (float3)(dot(plain, x.bend), dot(by_yy, x.value), dot(by_zz, x.value));
    float3 mixed = (float3)(dot(by_yz, x.value), dot(by_z, x.slope), dot(by_y, x.slope));  // yz, xz, xy
    float3 n = gradient / steepness;
    float3 along_normal = squares * n + mixed.zxy * n.yzx + mixed.yzx * n.zxy;
    float across = dot(along_normal, n);
    float tangential = dot(squares, squares) + 2.0f * dot(mixed, mixed)
                     - 2.0f * dot(along_normal, along_normal) + across * across;
    float3 normal = -n * grid->scale_counts.xyz * grid->low_voxel.w;
    return (float4)(normal * rsqrt(dot(normal, normal)), sqrt(fmax(tangential, 0.0f)) / steepness);
}
