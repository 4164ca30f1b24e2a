// Colouring each pixel of the visibility buffer once, however many particles lie behind it.
// shaders/styles/opaque/relief.frag and the styles' own shaders do the same for OpenGL.

#define OCCLUSION_ROUNDS 4  // of four pairs of samples
#define FAR 1e30f

// A pixel whose surroundings shade it.
typedef struct {
    global const uint *image;
    int2 size, pixel;
    float depth;             // m
    float pixels_per_metre;  // at that depth
    float radius;            // of a particle there, in pixels
} Spot;

// Empty pixels, and those outside the picture, are far away.
float depth_beside(const Spot *spot, int right, int up) {
    int x = spot->pixel.x + right, y = spot->pixel.y + up;
    if (x < 0 || y < 0 || x >= spot->size.x || y >= spot->size.y) return FAR;
    uint key = spot->image[KEY(y * spot->size.x + x)];
    return key == EMPTY ? FAR : depth_of_key(key);
}

// How much nearer to the eye the surface is at four offsets, in pixels. Samples are taken four at a
// time so that a CPU can use its vector unit.
float4 rises(const Spot *spot, int4 right, int4 up) {
    float4 depths = (float4)(depth_beside(spot, right.x, up.x), depth_beside(spot, right.y, up.y),
                             depth_beside(spot, right.z, up.z), depth_beside(spot, right.w, up.w));
    return clamp((spot->depth - depths) * spot->pixels_per_metre, -1e6f, 1e6f);
}

// The sine of the horizon's elevation. A surface that rises by more than `range` is a separate
// thing in front, which shades this one less and less.
float4 horizons(float4 rise, float4 run_squared, float4 range) {
    float4 excess = max(rise, 0.0f) / range;
    return rise / (sqrt(run_squared + rise * rise) * (1.0f + excess * excess));
}

// Ambient occlusion from depth alone. On a plane the horizons on opposite sides cancel, and in a
// hollow they add up. The pairs of samples reach from the next particle out to `reach`, in pixels.
float hollowness(const Spot *spot, float reach) {
    float nearest = max(0.7f * spot->radius, 1.5f);
    float farthest = max(min(reach, 0.1f * spot->size.y), 3.0f * nearest);
    // Each pixel turns and stretches the pattern differently, which trades ghosts of outlines for a
    // fine grain.
    uint bits = mix_bits((uint)spot->pixel.y << 16 | spot->pixel.x);
    float2 chance = (float2)(bits >> 16, bits & 0xffffu) / 65536.0f;
    float2 axis = (float2)(2.0f * chance.x - 1.0f, 1.0f - fabs(2.0f * chance.x - 1.0f));
    axis /= sqrt(axis.x * axis.x + axis.y * axis.y);

    float4 sum = 0.0f;
    for (int turn = 0; turn < OCCLUSION_ROUNDS; turn++) {
        float4 share = ((float4)(0.0f, 2.0f, 1.0f, 3.0f) + (4 * turn + chance.y)) / (4 * OCCLUSION_ROUNDS);
        float4 distances = nearest + (farthest - nearest) * share * share;
        // Four directions, 45 degrees apart.
        float4 cosines = (float4)(1.0f, 0.7071f, 0.0f, -0.7071f), sines = (float4)(0.0f, 0.7071f, 1.0f, 0.7071f);
        float4 right = floor((axis.x * cosines - axis.y * sines) * distances + 0.5f);
        float4 up = floor((axis.y * cosines + axis.x * sines) * distances + 0.5f);
        float4 run_squared = right * right + up * up, range = distances + 2.0f * farthest;
        sum += max(horizons(rises(spot, convert_int4(right), convert_int4(up)), run_squared, range) +
                   horizons(rises(spot, -convert_int4(right), -convert_int4(up)), run_squared, range), 0.0f);
        axis = 0.5556f * axis + 0.8315f * (float2)(-axis.y, axis.x);  // by 56.25 degrees, to fill the gaps
    }
    return (sum.x + sum.y + sum.z + sum.w) / (4 * OCCLUSION_ROUNDS);
}

// Eye-dome lighting (Boucheny, 2009): the mean slope up to eight neighbours, where up is towards the
// eye. They lie just beyond the pixel's own point, so that a hillside is shaded as one surface.
float steepness(const Spot *spot) {
    int run = (int)(max(spot->radius, spot->size.y / 1080.0f) + 0.9f);
    int4 right = (int4)(1, 1, 0, -1) * run, up = (int4)(0, 1, 1, 1) * run;
    float4 sum = 0.0f, runs = (float4)(1.0f, M_SQRT2_F, 1.0f, M_SQRT2_F) * run;
    for (int side = -1; side <= 1; side += 2) {
        float4 rise = max(rises(spot, side * right, side * up), 0.0f);
        // The slope levels off at 6, so that an outline is dark but a point behind a gap still shows.
        sum += rise / (runs + rise / 6.0f);
    }
    return (sum.x + sum.y + sum.z + sum.w) / 8.0f;
}

float3 own_color(const Projection *projection, global const float4 *palette, global const Vertex *vertex) {
    float level = vertex->position_level.w;
    float tone = projection->tone_base + projection->tone_per_level * level;
    if (projection->tone_per_speed != 0.0f) tone += projection->tone_per_speed * length(vertex->velocity_tint.xyz);
    float3 color = palette[(uint)(fmin(fmax(tone, 0.0f), 1.0f) * 255.0f + 0.5f)].xyz;
    float3 tint = convert_float3(as_uchar4(load_tint(vertex)).xyz) * (1.0f / 255.0f);
    return color * tint * tint * mix(1.0f, fmin(level, 1.0f), projection->fade);
}

float3 lit_ball(const Shape *shape, float3 albedo, float3 normal) {
    float3 sky = (float3)(0.16f, 0.19f, 0.26f) * (1.2f + dot(normal, shape->to_sky.xyz));
    float3 sun = (float3)(1.35f, 1.25f, 1.1f) * fmax(dot(normal, shape->to_sun.xyz), 0.0f);
    float gleam = max(dot(normal, shape->halfway.xyz), 0.0f);
    for (int squaring = 0; squaring < 5; squaring++) gleam *= gleam;
    return albedo * (sky + sun) + 0.3f * gleam;
}

// Three mantissas of 9 bits and a shared exponent of 5, as in OpenGL's RGB9_E5.
uint pack_light(float3 light) {
    light = fmin(fmax(light, 0.0f), 65000.0f);
    float brightest = fmax(fmax(light.x, light.y), fmax(light.z, 0x1p-16f));
    uint exponent = (as_uint(brightest) >> 23) - 126 + 15;
    float per_step = as_float((127 + 24 - exponent) << 23);
    uint3 steps = min(convert_uint3(light * per_step + 0.5f), 511u);
    return steps.x | steps.y << 9 | steps.z << 18 | exponent << 27;
}

// Writes the light and OpenGL's depth for the pixels that show a vertex of this slice, which is a
// whole buffer. The launch for the first buffer also writes the empty pixels.
kernel void raster_shade(Projection projection, Shape shape, Slice slice, global const uint *restrict image,
                         global const Vertex *restrict vertices, global const float *restrict sizes,
                         global const float4 *restrict palette, global uint2 *texels) {
    uint i = get_global_id(0);
    if (i >= projection.width * projection.height) return;
    uint index = image[INDEX(i)] - slice.base;
    if (image[INDEX(i)] == EMPTY || index >= slice.count) {
        if (slice.base == 0) texels[i] = (uint2)(0, as_uint(1.0f));
        return;
    }
    int2 pixel = (int2)(i % projection.width, i / projection.width);
    float3 light = own_color(&projection, palette, &vertices[index]) * shape.brightness;
    if (shape.is_ball) {
        Disc disc = disc_of_vertex(&projection, &shape, vertices, sizes, index);
        float2 offset = convert_float2(pixel) + 0.5f - disc.centre;
        light = lit_ball(&shape, light, normalize((float3)(offset / disc.radius, dome_height(disc, offset))));
    }

    float depth = depth_of_key(image[KEY(i)]), apparent = apparent_depth(&projection, depth);
    Spot spot = {image, (int2)(projection.width, projection.height), pixel, depth, shape.focal_pixels / apparent,
                 radius_in_pixels(&shape, 1.0f / apparent, 1.0f)};
    float darkness = 0.0f;
    if (shape.occlusion > 0.0f) darkness += shape.occlusion * hollowness(&spot, shape.occlusion_reach * spot.pixels_per_metre);
    if (shape.eye_dome > 0.0f) darkness += shape.eye_dome * steepness(&spot);
    light *= native_exp(-darkness);
    texels[i] = (uint2)(pack_light(light), as_uint(stored_depth(&projection, depth)));
}
