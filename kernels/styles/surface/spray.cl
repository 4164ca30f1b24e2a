// Spray and bubbles. A particle that is too far from others to be part of the surface is drawn as
// fine droplets, and one that carries foam as bubbles. Each pixel has two integer sums: the optical
// depth of all that covers it, and the same weighted by brightness. So nothing needs sorting.

#define SPRAY_COUNTS 1024.0f
// Seconds of motion over which a droplet is smeared, and the most pixels that it may then span.
#define SHUTTER 0.004f
#define LONGEST_STREAK 14.0f
#define WIDEST_DROPLET 12.0f
#define MOST_DROPLETS 6

typedef struct {
    float2 centre, streak;  // pixels; it reaches the streak's length each way
    float radius;           // pixels
    float depth, fading;    // it fades out over `fading` metres behind the first surface
    float opacity, whiteness;
} Droplet;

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
            float thickness = opacity * seen * min((1.0f - from_centre) * radius, 1.0f) * SPRAY_COUNTS;
            if (thickness < 1.0f) continue;
            // A clear drop turns the world over: the dark ground is in its top, and the sky below.
            float lens = mix(1.0f, 0.75f - 0.9f * offset.y, smoothstep(1.0f, 2.5f, radius) * (1.0f - droplet->whiteness));
            atomic_add(sums + 2 * index, (uint)thickness);
            atomic_add(sums + 2 * index + 1, (uint)(thickness * max(lens, 0.15f)));
        }
    }
}

float2 pixel_of(const Projection *projection, float3 position, float depth) {
    return (float2)(project(projection->to_x, position), project(projection->to_y, position)) / apparent_depth(projection, depth);
}

kernel void surface_spray(global const Vertex *restrict vertices, uint count, Grid grid, Projection projection,
                          float foaminess, float focal_pixels, global const uint *restrict field,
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
    if (liquid > 0.0f && liquid < 0.5f) {
        float3 uphill = gradient_at_node(&grid, field, index_of(convert_int3(point + 0.5f), grid.nodes));
        uphill *= rsqrt(dot(uphill, uphill) + 0.002f);
        liquid = max(liquid, shares_at(&grid, field, inner_point(&grid, point + uphill)).x);
    }
    float spray = 1.0f - smoothstep(SURFACE_LEVEL, 0.5f, liquid), bubbles = smoothstep(0.05f, 0.6f, foam);
    if (spray + bubbles == 0.0f) return;

    float2 centre = pixel_of(&projection, position, depth);
    float3 later = position + velocity * (0.5f * SHUTTER);
    float2 streak = pixel_of(&projection, later, project(projection.to_depth, later)) - centre;
    if (!(dot(centre, centre) + dot(streak, streak) < 1e12f)) return;
    streak *= 0.5f * LONGEST_STREAK * rsqrt(dot(streak, streak) + 0.25f * LONGEST_STREAK * LONGEST_STREAK);

    // The larger a particle is in the picture, the more droplets stand for it. Their places follow
    // smoothly from its level velocity, which a flight does not change.
    float pixels = spacing * focal_pixels / apparent_depth(&projection, depth);
    float droplets = clamp(0.45f * pixels, 1.0f, (float)MOST_DROPLETS);
    float2 phase = velocity.xy * rsqrt(spacing * 9.8f) * 0.7f;
    for (int j = 0; j < MOST_DROPLETS && j < droplets; j++) {
        float3 angles = (float3)(2.4f, 4.1f, 5.3f) * j + phase.x * (float3)(1.0f, -0.7f, 0.4f) * (1.0f + 0.3f * j)
                      + phase.y * (float3)(0.6f, 1.1f, -0.9f) * (2.5f - 0.3f * j);
        float3 scatter = native_sin(angles);
        float radius = pixels * mix(0.15f, 0.33f, spray) * rsqrt(droplets) * (1.0f + 0.4f * scatter.z);
        Droplet droplet = {centre + scatter.xy * (j == 0 ? 0.0f : 0.9f * pixels), streak, radius,
                           depth, spacing * mix(5.0f, 1.0f, spray),
                           mix(1.6f * bubbles, 1.5f, spray) * min(droplets - j, 1.0f), max(foam, 1.0f - spray)};
        add_droplet(&droplet, (int2)(projection.width, projection.height), first_depths, sums);
    }
}

// Lays the spray over the picture, zeroes its sums, and writes what OpenGL gets. The depth is given
// relative to the camera's distance, since half floats are finest near 0. -60000 means not drawn.
kernel void surface_resolve(global const float4 *restrict light, global uint2 *restrict sums, uint count,
                            Optics optics, global half *restrict picture) {
    uint i = get_global_id(0);
    if (i >= count) return;
    float4 texel = light[i];
    uint2 spray = sums[i];
    if (spray.x > 0) {
        sums[i] = 0;
        float thickness = spray.x * (1.0f / SPRAY_COUNTS);
        // Droplets take on the liquid's colour as far as it is cloudy or dark at their size.
        float3 color = scattered_light(&optics, 0.85f) * ((float)spray.y / (float)spray.x) * optics.droplet_color.xyz;
        texel.xyz = mix(color, texel.xyz, native_exp(-thickness));
        if (texel.w == -FAR) texel.w = FAR;
    }
    float depth = clamp(texel.w / optics.target_distance.w - 1.0f, -60000.0f, 60000.0f);
    vstore_half4((float4)(texel.xyz * optics.brightness, depth), i, picture);
}
