// What the liquid reflects and refracts: a sky with clouds, the sun, hills, and a tiled floor.

#define SUN ((float3)(1.75f, 1.58f, 1.32f))
// The light that the whole sky gives to a level surface, and its colour at the horizon.
#define SKYLIGHT ((float3)(0.30f, 0.39f, 0.52f))
#define HAZE ((float3)(0.62f, 0.80f, 1.05f))
// Where the floor and the hills meet.
#define HORIZON ((float3)(0.012f, 0.024f, 0.045f))
// The sun's angular deviation in radians. The real one is smaller, and its glints would flicker.
#define SUN_SPREAD 0.014f

// From 0 to 1, with features a unit apart.
float value_noise(float2 p) {
    float2 lowest = floor(p), within = smoothstep(0.0f, 1.0f, p - lowest);
    uint2 cell = as_uint2(convert_int2(lowest));
    float4 corners = (float4)(unit_interval(random_start(7, cell.x, cell.y)), unit_interval(random_start(7, cell.x + 1, cell.y)),
                              unit_interval(random_start(7, cell.x, cell.y + 1)), unit_interval(random_start(7, cell.x + 1, cell.y + 1)));
    float2 edge = mix(corners.lo, corners.hi, within.y);
    return mix(edge.x, edge.y, within.x);
}

float cloud_density(float2 p) {
    float sum = 0.0f, amplitude = 0.5f;
    for (int octave = 0; octave < 6; octave++, amplitude *= 0.52f) {
        sum += amplitude * value_noise(p);
        p = (float2)(1.6f * p.x - 1.2f * p.y, 1.2f * p.x + 1.6f * p.y) + 11.0f;
    }
    return sum;
}

// Paints the upper half of the sky, once, in stereographic projection.
kernel void surface_sky(int side, float4 to_sun, global half *sky) {
    int index = get_global_id(0);
    if (index >= side * side) return;
    float2 p = (float2)(index % side, index / side) * (2.0f / (side - 2)) - 1.0f;
    float3 direction = (float3)(2.0f * p, 1.0f - dot(p, p)) / (1.0f + dot(p, p));
    float height = max(direction.z, 0.0f), sunward = max(dot(direction, to_sun.xyz), 0.0f);
    float3 light = mix((float3)(0.05f, 0.18f, 0.62f), HAZE, exp(-7.0f * height));
    light += SUN * (0.25f * pown(sunward, 6) + 0.9f * pown(sunward, 48));

    // A cloud is bright where it thins out towards the sun.
    float2 overhead = direction.xy / (height + 0.22f) * 1.5f + 40.0f;
    float density = cloud_density(overhead), thinning = density - cloud_density(overhead + 0.25f * to_sun.xy);
    float3 cloud = mix((float3)(1.0f, 1.1f, 1.3f), (float3)(3.4f, 3.3f, 3.1f), smoothstep(-0.08f, 0.1f, thinning));
    light = mix(light, cloud, smoothstep(0.52f, 0.68f, density) * smoothstep(0.01f, 0.25f, height));

    // Three ranges of hills, each nearer, lower and darker than the last.
    for (int range = 0; range < 3; range++) {
        float2 around = normalize(direction.xy) * (2.5f + range) + 20.0f * (range + 1);
        float ridge = (cloud_density(around) - 0.2f) * (0.22f - 0.06f * range);
        float3 hill = mix((float3)(0.012f, 0.03f, 0.022f), 0.6f * HAZE, range == 0 ? 0.42f : range == 1 ? 0.2f : 0.07f);
        light = mix(light, hill, clamp((ridge - height) * (0.3f * side) + 0.5f, 0.0f, 1.0f));
    }
    light = mix(HORIZON, light, smoothstep(0.0f, 0.04f, height));
    vstore_half4((float4)(light, 0.0f), index, sky);
}

// The mean light that leaves the floor.
float3 floor_glow(const Optics *optics) {
    return optics->floor_color_tile.xyz * (SUN * optics->to_sun_daylight.z + SKYLIGHT) * optics->to_sun_daylight.w;
}

// The sky and the hills, blurred until nothing stands out.
float3 plain_sky(const Optics *optics, float3 direction) {
    return mix((float3)(0.012f, 0.03f, 0.07f), 0.5f * SKYLIGHT, smoothstep(0.0f, 0.6f, direction.z)) * optics->to_sun_daylight.w;
}

// The light from far away in a direction, averaged over a cone.
float3 distant_light(const Optics *optics, global const half *sky, float3 direction, float spread) {
    if (!(direction.z > 0.0f)) {
        return optics->has_floor ? floor_glow(optics) : 0.02f * optics->to_sun_daylight.w;
    }
    float2 place = clamp(direction.xy / (1.0f + direction.z), -1.0f, 1.0f) * 0.5f + 0.5f;
    float3 light = between_texels(sky, optics->sky_side, place * (optics->sky_side - 2));
    light = mix(light, 1.4f * SKYLIGHT, min(2.0f * spread, 1.0f));
    // A wider cone sees a wider, fainter sun, with the same light in all.
    float3 miss = direction - optics->to_sun_daylight.xyz;
    float variance = SUN_SPREAD * SUN_SPREAD + 0.5f * spread * spread;
    light += SUN * (0.22f / variance * native_exp(-0.5f * dot(miss, miss) / variance));
    return light * optics->to_sun_daylight.w;
}

// The share of a stretch, of this width about x, that lies within `line` / 2 of a whole number.
float2 line_coverage(float2 x, float width, float line) {
    float2 from = x + 0.5f * (line - width), to = from + width;
    return ((floor(to) - floor(from)) * line + min(to - floor(to), line) - min(from - floor(from), line)) / width;
}

// The colour of tiles with this side, averaged over a patch `footprint` metres wide.
float3 tiled(float3 color, float tile, float2 position, float footprint) {
    float width = footprint / tile + 0.004f;
    if (!(width < 2.0f)) return color;
    float2 place = clamp(position / tile, -1e4f, 1e4f), joints = line_coverage(place, width, 0.045f);
    uint2 cell = as_uint2(convert_int2(floor(place)));
    float shade = unit_interval(mix_bits(cell.x * 7919u + cell.y * 104729u)) - 0.5f + ((cell.x + cell.y) & 1 ? 0.3f : -0.3f);
    // Tiles differ a little, but not across a joint that is too fine to hide the step.
    float2 to_joint = 0.5f - fabs(place - floor(place) - 0.5f);
    shade *= min(2.0f * min(to_joint.x, to_joint.y) / width, 1.0f);
    float open = (1.0f - joints.x) * (1.0f - joints.y);
    return color * mix(0.45f, 1.054f + 0.25f * shade, open);
}

// The floor has paving, and smaller tiles inside a tank that is drawn.
float3 floor_color(const World *world, float2 position, float footprint) {
    const Optics *optics = world->optics;
    float2 low = world->grid->low_voxel.xy, high = world->grid->high_spacing.xy;
    bool is_in_tank = optics->pane_top > world->grid->low_voxel.z && all(position >= low) && all(position <= high);
    float3 color = is_in_tank ? optics->tank_color.xyz : optics->floor_color_tile.xyz;
    return tiled(color, optics->floor_color_tile.w * (is_in_tank ? 0.4f : 2.0f), position - low, footprint);
}
