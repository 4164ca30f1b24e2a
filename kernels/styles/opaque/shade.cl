// Colouring each pixel of the visibility buffer once, however many particles lie behind it.
// shaders/styles/opaque/relief.frag and the styles' own shaders do the same for OpenGL.

#define OCCLUSION_PAIRS 12
#define FAR 1e30f

// The slope from a pixel's surface up to that of another, where up is towards the eye. Empty pixels
// and those outside the picture lie far below. `pixel_size` is in metres.
float slope_to(const Projection *projection, global const uint *image, int2 pixel, int2 offset, float depth,
               float pixel_size) {
    uint2 other = as_uint2(pixel + offset);
    bool is_inside = other.x < projection->width && other.y < projection->height;
    uint key = is_inside ? image[KEY(other.y * projection->width + other.x)] : EMPTY;
    float rise = depth - (key == EMPTY ? FAR : depth_of_key(key));
    float2 run = convert_float2(offset);
    return clamp(rise * native_rsqrt(dot(run, run)) * native_recip(pixel_size), -1e4f, 1e4f);
}

// The sine of the horizon's elevation. A surface that stands over `steepest` is a separate thing
// in front, which shades this one less and less.
float horizon(float slope, float steepest) {
    float excess = fmax(slope, 0.0f) * native_recip(steepest);
    return slope * native_rsqrt(1.0f + slope * slope) * native_recip(1.0f + excess * excess);
}

// Ambient occlusion from depth alone. On a plane the horizons on opposite sides cancel, and in a
// hollow they add up. The pairs lie on a spiral, from the next particle out to the reach.
float ambient_light(const Projection *projection, const Shape *shape, global const uint *image, int2 pixel,
                    float depth, float pixel_size, float radius) {
    float nearest = fmax(0.7f * radius, 1.5f);
    float farthest = fmax(fmin(shape->occlusion_reach / pixel_size, 0.1f * projection->height), 3.0f * nearest);
    float growth = native_powr(farthest / nearest, 1.0f / (OCCLUSION_PAIRS - 1));
    float2 direction = (float2)(1.0f, 0.0f);
    float run = nearest, hollowness = 0.0f;
    for (int pair = 0; pair < OCCLUSION_PAIRS; pair++) {
        int2 offset = convert_int2(floor(direction * run + 0.5f));
        float steepest = 1.0f + 2.0f * farthest * native_recip(run);
        hollowness += fmax(horizon(slope_to(projection, image, pixel, offset, depth, pixel_size), steepest) +
                           horizon(slope_to(projection, image, pixel, -offset, depth, pixel_size), steepest), 0.0f);
        // A turn by half the golden angle, since each pair covers two opposite directions.
        direction = 0.36237489f * direction + 0.93203242f * (float2)(-direction.y, direction.x);
        run *= growth;
    }
    return native_exp(-2.0f / OCCLUSION_PAIRS * shape->occlusion * hollowness);
}

// Eye-dome lighting (Boucheny, 2009): a pixel is darker the more its neighbours rise above it.
// They lie just beyond its own point, so that a slope is shaded as one surface.
float eye_dome_light(const Projection *projection, const Shape *shape, global const uint *image, int2 pixel,
                     float depth, float pixel_size, float radius) {
    int run = (int)(fmax(radius, projection->height / 1080.0f) + 0.9f);
    float rise = 0.0f;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            if (x == 0 && y == 0) continue;
            float slope = fmax(slope_to(projection, image, pixel, (int2)(x, y) * run, depth, pixel_size), 0.0f);
            // It levels off, so that an outline is dark but a point behind a gap still shows.
            rise += slope * native_recip(1.0f + slope / 6.0f);
        }
    }
    return native_exp(-0.8f / 8.0f * shape->eye_dome * rise);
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
    float gleam = native_powr(fmax(dot(normal, shape->halfway.xyz), 1e-3f), 32.0f);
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
    float pixel_size = apparent / shape.focal_pixels, radius = radius_in_pixels(&shape, 1.0f / apparent, 1.0f);
    if (shape.occlusion > 0.0f) light *= ambient_light(&projection, &shape, image, pixel, depth, pixel_size, radius);
    if (shape.eye_dome > 0.0f) light *= eye_dome_light(&projection, &shape, image, pixel, depth, pixel_size, radius);
    texels[i] = (uint2)(pack_light(light), as_uint(stored_depth(&projection, depth)));
}
