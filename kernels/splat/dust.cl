// Dust: black particles that dim and redden the light behind them. It follows splat.cl.
//
// The dust is gathered into a map of the screen. For each cell, the map holds the optical depth of
// all its dust, and the mean and spread of that dust's distance. From those three, a star finds how
// much of the dust lies in front of it, with no sorting.

// The layout of the one in src/splat/dust.rs.
typedef struct {
    uint columns, rows;  // of the map; none if there is no dust
    float cells_per_pixel;
    float opacity;  // the optical depth of one particle in a cell
    float nearest, levels_per_depth;  // distances are counted in whole levels from the nearest
} Dust;

#define LAST_LEVEL 511.0f

// A vertex's place on the map, and in z the level of its distance. Behind the camera, x is -1.
float3 place_on_map(Dust dust, const Projection *projection, Body body) {
    float3 position = body.position + body.velocity * projection->lead;
    float depth = project(projection->to_depth, position);
    float2 pixel = (float2)(project(projection->to_x, position), project(projection->to_y, position));
    float2 cell = depth > projection->near ? pixel * (dust.cells_per_pixel / apparent_depth(projection, depth)) : -1.0f;
    return (float3)(cell, clamp((depth - dust.nearest) * dust.levels_per_depth, 0.0f, LAST_LEVEL));
}

// Written so that a NaN fails it.
bool is_on_map(Dust dust, float3 place) {
    return place.x >= 0.0f && place.y >= 0.0f && place.x < dust.columns && place.y < dust.rows;
}

// Each cell has four sums: of particles, of their levels, of the levels' squares, and a spare.
kernel void dust_gather(global const Vertex *vertices, uint count, Projection projection, Dust dust,
                        global uint *sums) {
    uint i = get_global_id(0);
    if (i >= count || (load_tint(&vertices[i]) & PLAIN_TINT) != 0) return;
    float3 place = place_on_map(dust, &projection, body_of(&vertices[i]));
    if (!is_on_map(dust, place) || !(vertices[i].position_level.w >= 0.0f)) return;
    uint level = (uint)(place.z + 0.5f);
    global uint *cell = sums + 4 * ((uint)place.y * dust.columns + (uint)place.x);
    atomic_inc(cell);
    atomic_add(cell + 1, level);
    atomic_add(cell + 2, level * level);
}

// Hides the grain with a 5 by 5 binomial filter.
kernel void dust_smooth(global const uint4 *sums, Dust dust, global float4 *map) {
    const float weights[5] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};
    uint cell = get_global_id(0), column = cell % dust.columns, row = cell / dust.columns;
    if (row >= dust.rows) return;
    float4 sum = 0.0f;
    for (int down = 0; down < 5; down++) {
        uint y = clamp((int)row + down - 2, 0, (int)dust.rows - 1);
        for (int across = 0; across < 5; across++) {
            uint x = clamp((int)column + across - 2, 0, (int)dust.columns - 1);
            sum += weights[down] * weights[across] * convert_float4(sums[y * dust.columns + x]);
        }
    }
    map[cell] = sum;
}

// The share of red, green and blue that gets through the dust in front of a star.
float3 transmittance(Dust dust, global const float4 *map, const Projection *projection, Body body) {
    float3 place = place_on_map(dust, projection, body);
    if (!is_on_map(dust, place)) return 1.0f;
    float2 from_centre = fmax(place.xy - 0.5f, 0.0f), share = from_centre - floor(from_centre);
    uint2 low = convert_uint2(from_centre), high = min(low + 1, (uint2)(dust.columns, dust.rows) - 1);
    global const float4 *below = map + low.y * dust.columns, *above = map + high.y * dust.columns;
    float4 sum = mix(mix(below[low.x], below[high.x], share.x),
                     mix(above[low.x], above[high.x], share.x), share.y);
    if (sum.x <= 0.0f) return 1.0f;
    // The dust is taken to be an even slab, which is sqrt(12) standard deviations thick.
    float mean = sum.y / sum.x, variance = fmax(sum.z / sum.x - mean * mean, 0.25f);
    float in_front = clamp(0.5f + (place.z - mean) * rsqrt(12.0f * variance), 0.0f, 1.0f);
    // The Milky Way's dust absorbs in about these proportions in the R, V and B bands.
    return exp(-dust.opacity * sum.x * in_front * (float3)(0.75f, 1.0f, 1.32f));
}
