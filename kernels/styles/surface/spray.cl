// Spray and bubbles. A particle that is too far from others to be part of the surface is drawn as
// fine droplets, and one that carries foam as bubbles. Droplets are clear, unless they carry foam or
// the liquid is cloudy. Each pixel has two integer sums: the optical depth of all that covers it,
// and the same weighted by brightness. So nothing needs sorting.
//
// A brightness of 1 is that of white spray in the shade. All beyond that is sunlight.

#define SPRAY_COUNTS 4096.0f
// Seconds of motion over which a droplet is smeared, and the most pixels that it may then span.
#define SHUTTER 0.002f
#define LONGEST_STREAK 8.0f
#define WIDEST_DROPLET 12.0f
#define MOST_DROPLETS 12

typedef struct {
    float2 centre, streak;  // pixels; it reaches the streak's length each way
    float radius;           // pixels
    float depth, fading;    // it fades out over `fading` metres behind the first surface
    float opacity;
    float sunlight;         // 1 in the open
    float whiteness;        // 0 if it is clear
} Droplet;

float3 spray_light(const Optics *optics, float brightness) {
    return scattered_light(optics, max(brightness - 1.0f, 0.0f)) * min(brightness, 1.0f) * optics->droplet_color.xyz;
}

// A clear drop is a lens, which shows the sky below and the ground above. Its rim mirrors the sky,
// and the sun glints on it. `offset` is from its centre, in radii.
float clear_brightness(const Droplet *droplet, float2 offset) {
    float2 to_glint = offset - (float2)(-0.25f, 0.45f);
    float squared = dot(offset, offset), glint = max(1.0f - 7.0f * dot(to_glint, to_glint), 0.0f);
    float detail = 0.05f + 0.8f * smoothstep(-0.1f, 0.7f, -offset.y) + 0.4f * squared * squared + 4.0f * glint * droplet->sunlight;
    // One that is too small to show this has the mean of it.
    return mix(0.4f + 0.3f * droplet->sunlight, detail, smoothstep(1.0f, 3.0f, droplet->radius));
}

void add_droplet(const Droplet *droplet, int2 size, global const float *first_depths, global uint *sums) {
    // One that is smaller than a pixel is drawn wider and fainter, so that it does not flicker.
    float radius = clamp(droplet->radius, 0.8f, WIDEST_DROPLET), squared = dot(droplet->streak, droplet->streak);
    float shrink = min(droplet->radius / radius, 1.0f);
    float opacity = droplet->opacity * shrink * shrink * radius / (radius + 0.6f * sqrt(squared));
    float2 reach = fabs(droplet->streak) + radius;
    int2 first = max(convert_int2_sat(droplet->centre - reach), 0), last = min(convert_int2_sat(droplet->centre + reach), size - 1);
    for (int y = first.y; y <= last.y; y++) {
        for (int x = first.x; x <= last.x; x++) {
            float2 offset = (float2)(x, y) + 0.5f - droplet->centre;
            offset = (offset - droplet->streak * clamp(dot(offset, droplet->streak) / (squared + 1e-6f), -1.0f, 1.0f)) / radius;
            float from_centre = dot(offset, offset);
            if (from_centre >= 1.0f) continue;
            int index = y * size.x + x;
            float seen = clamp(1.0f - (droplet->depth - first_depths[index]) / droplet->fading, 0.0f, 1.0f);
            float thickness = opacity * seen * (1.0f - from_centre) * SPRAY_COUNTS;
            if (thickness < 1.0f) continue;
            float brightness = mix(clear_brightness(droplet, offset), 1.0f + droplet->sunlight, droplet->whiteness);
            atomic_add(sums + 2 * index, (uint)thickness);
            atomic_add(sums + 2 * index + 1, (uint)(thickness * brightness));
        }
    }
}

float2 pixel_of(const Projection *projection, float3 position, float depth) {
    return (float2)(project(projection->to_x, position), project(projection->to_y, position)) / apparent_depth(projection, depth);
}

kernel void surface_spray(global const Vertex *restrict vertices, uint count, Grid grid, Projection projection,
                          float foaminess, Optics optics, global const uint *restrict field,
                          global const float *restrict first_depths, global uint *restrict sums) {
    uint i = get_global_id(0);
    if (i >= count) return;
    float level = vertices[i].position_level.w, spacing = grid.high_spacing.w;
    float3 position = drawn_position(vertices + i, &projection), velocity = vertices[i].velocity_tint.xyz;
    float depth = project(projection.to_depth, position);
    if (!(level >= 0.0f && depth > projection.near && depth < FAR)) return;
    float foam = clamp((1.0f - level) * foaminess, 0.0f, 1.0f);

    // A particle belongs to the surface if there is liquid at it, or a voxel away.
    float3 unbounded = grid_from_world(&grid, position), point = inner_point(&grid, unbounded), outside = unbounded - point;
    float liquid = dot(outside, outside) < 4.0f ? shares_at(&grid, field, point).x : 0.0f;
    if (liquid > 0.0f && liquid < 0.66f) {
        float3 uphill = gradient_at_node(&grid, field, index_of(convert_int3(point + 0.5f), grid.nodes));
        uphill *= rsqrt(dot(uphill, uphill) + 0.004f);
        liquid = max(liquid, shares_at(&grid, field, inner_point(&grid, point + uphill)).x);
    }
    float spray = 1.0f - smoothstep(SURFACE_LEVEL, 0.66f, liquid), bubbles = smoothstep(0.03f, 0.5f, foam);
    if (spray + bubbles == 0.0f) return;

    float2 centre = pixel_of(&projection, position, depth);
    float3 later = position + velocity * (0.5f * SHUTTER);
    float2 streak = pixel_of(&projection, later, project(projection.to_depth, later)) - centre;
    if (!(dot(centre, centre) + dot(streak, streak) < 1e12f)) return;
    streak *= 0.5f * LONGEST_STREAK * rsqrt(dot(streak, streak) + 0.25f * LONGEST_STREAK * LONGEST_STREAK);

    // What lies towards the sun shades it.
    float shade = 0.0f;
    for (int j = 1; j <= 3; j++) {
        shade += shares_at(&grid, field, inner_point(&grid, point + optics.to_sun_daylight.xyz * (2.0f * j * j))).x;
    }
    float sunlight = 1.2f * native_exp(-0.7f * shade);
    float cloudiness = 1.0f - native_exp(-2.0f * spacing * optics.absorption_scattering.w);
    float whiteness = max(smoothstep(0.1f, 0.6f, foam), cloudiness);

    // The larger and the whiter a particle is in the picture, the more droplets stand for it. Their
    // places follow smoothly from its level velocity, which a flight does not change.
    float pixels = spacing * optics.focal_pixels / apparent_depth(&projection, depth);
    float droplets = clamp(pixels * (0.25f + 0.07f * pixels), 1.0f, mix(3.0f, (float)MOST_DROPLETS, max(whiteness, 1.0f - spray)));
    float2 phase = velocity.xy * rsqrt(spacing * 9.8f) * 0.7f;
    for (int j = 0; j < MOST_DROPLETS && j < droplets; j++) {
        float3 angles = (float3)(2.4f, 4.1f, 5.3f) * j + phase.x * (float3)(1.0f, -0.7f, 0.4f) * (1.0f + 0.3f * j)
                      + phase.y * (float3)(0.6f, 1.1f, -0.9f) * (2.5f - 0.3f * j);
        float3 scatter = native_sin(angles);
        float radius = pixels * mix(0.17f, 0.25f, spray) * rsqrt(droplets) * (1.0f + 0.6f * scatter.z);
        Droplet droplet = {centre + scatter.xy * (min((float)j, 1.0f) * mix(0.9f, 1.6f, spray) * pixels), streak, radius,
                           depth, spacing * mix(5.0f, 1.0f, spray),
                           mix(1.8f * bubbles, 1.6f, spray) * min(droplets - j, 1.0f),
                           sunlight * (0.8f + 0.7f * scatter.x * scatter.y), whiteness};
        add_droplet(&droplet, (int2)(projection.width, projection.height), first_depths, sums);
    }
    // White water that is torn off leaves a faint mist too.
    Droplet mist = {centre, (float2)(0.0f), 2.0f * pixels, depth, spacing, 0.012f * spray * foam, 0.6f * sunlight, 1.0f};
    if (mist.opacity > 0.001f) add_droplet(&mist, (int2)(projection.width, projection.height), first_depths, sums);
}
