// Shadows and caustics. A grid of the sun's rays is followed through the liquid and the glass, and
// each adds what is left of it to a map at the place where it lands (Arvo 1986). A point's place on
// the map is where its shadow would fall on the floor. Each texel has two sums: for the floor, and
// for the solids above it.

// The counts of a ray that has lost nothing.
#define RAY_COUNTS 4096.0f
// The most surfaces that one of the sun's rays crosses.
#define MOST_SUN_CROSSINGS 8

// In texels, whose centres are at whole numbers.
float2 place_on_map(const Optics *optics, float3 position) {
    float3 to_sun = optics->to_sun_daylight.xyz;
    float2 on_floor = position.xy - to_sun.xy * ((position.z - optics->floor_level) / to_sun.z);
    return (on_floor - optics->map_corner) * optics->map_scale;
}

void add_to_map(global uint *sums, int2 size, float2 place, float3 light) {
    // Written so that a place that is not a number is outside.
    if (!(place.x > -1.0f && place.y > -1.0f && place.x < size.x && place.y < size.y)) return;
    float2 lowest = floor(place), within = place - lowest;
    for (int i = 0; i < 4; i++) {
        int2 corner = (int2)(i & 1, i >> 1), texel = convert_int2(lowest) + corner;
        float2 weight = mix(1.0f - within, within, convert_float2(corner));
        uint3 counts = convert_uint3_sat(light * (weight.x * weight.y * RAY_COUNTS) + 0.5f);
        if (any(texel < 0) || any(texel >= size) || all(counts == 0)) continue;
        global uint *sum = sums + 4 * (texel.y * size.x + texel.x);
        atomic_add(sum, counts.x), atomic_add(sum + 1, counts.y), atomic_add(sum + 2, counts.z);
    }
}

// Work items take square tiles of 8 x 8, since rays that are close together do the same work.
int2 place_in_tiles(int item, int width) {
    int tile = item / 64, across = (width + 7) / 8;
    return (int2)(tile % across, tile / across) * 8 + (int2)(item % 8, item / 8 % 8);
}

kernel void surface_sun_rays(Grid grid, Optics optics, global const uint *restrict field,
                             global const uchar *restrict clearances, global const DrawnSolid *restrict solids,
                             global const float4 *restrict meshes, global uint *restrict sums) {
    int2 size = optics.map_size, texel = place_in_tiles(get_global_id(0), size.x);
    if (any(texel >= size)) return;
    World world = {&grid, &optics, field, clearances, {solids, optics.solid_count, meshes}};
    float3 to_sun = optics.to_sun_daylight.xyz;
    float3 on_floor = (float3)(optics.map_corner + convert_float2(texel) / optics.map_scale, optics.floor_level);
    Ray ray = {on_floor + to_sun * ((optics.ceiling - optics.floor_level) / to_sun.z), -to_sun, (float3)(1.0f),
               0.7f / optics.map_scale, 0.0f, AIR};
    for (int i = 0; i <= MOST_SUN_CROSSINGS; i++) {
        Hit hit = nearest_hit(&world, &ray);
        if (hit.what == AIR && i > 0) return;
        float distance = hit.what == AIR ? 0.0f : hit.crossing.distance;
        // Foam and cloudiness scatter most of what they stop forwards, so it is not all lost.
        float scattering = hit.foam + (ray.medium == LIQUID ? optics.absorption_scattering.w * distance : 0.0f);
        ray.weight *= transmittance(&world, ray.medium, distance) / (1.0f + 0.4f * scattering);
        if (!is_transparent(&world, hit.what)) {
            float2 place = i == 0 ? convert_float2(texel) : place_on_map(&optics, ray.origin + ray.direction * distance);
            if (hit.what == FLOOR) add_to_map(sums, size, place, ray.weight);
            // Light that passes a solid by keeps the blur from darkening the solid's outline.
            if (hit.what >= 0 || i == 0) add_to_map(sums + 4 * size.x * size.y, size, place, ray.weight);
            return;
        }
        split_at_surface(&world, &ray, &hit);
    }
}

// A binomial blur over 5 x 5 texels, which hides the single rays and softens shadows.
kernel void surface_soften(global const uint4 *restrict sums, int2 size, global half *restrict map) {
    int index = get_global_id(0), texels = size.x * size.y;
    if (index >= 2 * texels) return;
    int2 texel = (int2)(index % size.x, index % texels / size.x);
    sums += index / texels * texels;
    uint4 total = 0;
    for (int y = -2; y <= 2; y++) {
        global const uint4 *row = sums + clamp(texel.y + y, 0, size.y - 1) * size.x;
        uint4 far = row[max(texel.x - 2, 0)] + row[min(texel.x + 2, size.x - 1)];
        uint4 near = row[max(texel.x - 1, 0)] + row[min(texel.x + 1, size.x - 1)];
        total += (far + 4 * near + 6 * row[texel.x]) * (y == 0 ? 6 : abs(y) == 1 ? 4u : 1u);
    }
    vstore_half4(convert_float4(total) * (1.0f / (256.0f * RAY_COUNTS)), index, map);
}

// Bilinear interpolation in a picture of half floats, at a place within it.
float3 between_texels(global const half *texels, int width, float2 place) {
    int2 texel = convert_int2(place);
    float2 within = place - convert_float2(texel);
    int index = texel.y * width + texel.x;
    float4 below = mix(vloada_half4(index, texels), vloada_half4(index + 1, texels), within.x);
    float4 above = mix(vloada_half4(index + width, texels), vloada_half4(index + width + 1, texels), within.x);
    return mix(below, above, within.y).xyz;
}

// The share of the sun that reaches a point of the floor or of a solid.
float3 sunlight_at(const World *world, global const half *map, float3 position, bool is_floor) {
    int2 size = world->optics->map_size;
    float2 place = place_on_map(world->optics, position);
    float3 light = 1.0f;
    if (place.x >= 0.0f && place.y >= 0.0f && place.x < size.x - 1 && place.y < size.y - 1) {
        light = between_texels(map + (is_floor ? 0 : 4 * size.x * size.y), size.x, place);
        if (is_floor) return light;
    }
    for (int i = 0; i < world->solids.count; i++) {
        if (world->solids.all[i].material == GLASS) continue;
        if (cross_solid(&world->solids, i, position, world->optics->to_sun_daylight.xyz, FAR).distance < FAR) return 0.0f;
    }
    return light;
}
