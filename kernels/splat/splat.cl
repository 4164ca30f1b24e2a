// Splatting: adding each particle's light to its pixel. Light is counted in whole numbers, so the
// order of the additions cannot matter, and it passes through up to three stages:
//
//   1. a run, in registers, for as long as a work item keeps hitting one pixel;
//   2. a cache of pixels in the work group's local memory;
//   3. the image in global memory, with one 32-bit atomic addition for all three channels.
//
// The first two absorb crowded pixels, on which global atomics would queue up.
// The host defines SLOTS, a power of two, SPOTS and OCCLUDED.

#define FULL_LIGHT 127.0f
#define NO_PIXEL 0xffffffffu

// The image is four planes. The first has red, green and blue in fields of 11, 11 and 10 bits.
// A full field spills into the next, as in any sum, but whoever causes that sees it in the value
// that the atomic returns, and notes the carry in the field's own plane. splat_resolve undoes the
// spills exactly, so a pixel holds 2^42 counts a channel, with no need of 64-bit atomics.
void deposit(global uint *counters, uint pixels, uint pixel, uint3 light) {
    uint3 carries;
    carries.x = light.x >> 11;
    carries.y = (light.y + carries.x) >> 11;
    carries.z = (light.z + carries.y) >> 10;
    uint added = light.x + (light.y << 11) + (light.z << 22);
    uint before = atomic_add(&counters[pixel], added);
    uint after = before + added, carried = before ^ added ^ after;
    carries += (uint3)(carried >> 11 & 1, carried >> 22 & 1, after < before);
    if (carries.x) atomic_add(&counters[pixels + pixel], carries.x);
    if (carries.y) atomic_add(&counters[2 * pixels + pixel], carries.y);
    if (carries.z) atomic_add(&counters[3 * pixels + pixel], carries.z);
}

// A slot belongs to the first pixel that asks for it.
typedef struct {
    uint pixel[SLOTS], red[SLOTS], green[SLOTS], blue[SLOTS];
} Cache;

typedef struct {
    local Cache *cache;
    global const float4 *restrict palette;
    global uint *counters;
    global const float4 *restrict occlusion;
    uint pixels;
    uint pixel, slot;  // of the run
    uint3 light;
} Accumulator;

static inline __attribute__((always_inline))
Accumulator begin_splatting(local Cache *cache, global const float4 *restrict palette,
                     global uint *counters,
    global const float4 *restrict occlusion, const Projection *projection) {
    for (uint slot = get_local_id(0); slot < SLOTS; slot += get_local_size(0)) {
        cache->pixel[slot] = NO_PIXEL;
        cache->red[slot] = cache->green[slot] = cache->blue[slot] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    Accumulator accumulator = {cache, palette, counters, occlusion,
                               projection->width * projection->height, NO_PIXEL, 0, (uint3)(0)};
    return accumulator;
}

void end_run(Accumulator *accumulator) {
    if (!(accumulator->light.x | accumulator->light.y | accumulator->light.z)) return;
    local Cache *cache = accumulator->cache;
    uint owner = atomic_cmpxchg(&cache->pixel[accumulator->slot], NO_PIXEL, accumulator->pixel);
    if (owner == NO_PIXEL || owner == accumulator->pixel) {
        atomic_add(&cache->red[accumulator->slot], accumulator->light.x);
        atomic_add(&cache->green[accumulator->slot], accumulator->light.y);
        atomic_add(&cache->blue[accumulator->slot], accumulator->light.z);
    } else {
        deposit(accumulator->counters, accumulator->pixels, accumulator->pixel, accumulator->light);
    }
    accumulator->light = (uint3)(0);
}

static inline __attribute__((always_inline))
void end_splatting(Accumulator *accumulator) {
    end_run(accumulator);
    barrier(CLK_LOCAL_MEM_FENCE);
    local Cache *cache = accumulator->cache;
    for (uint slot = get_local_id(0); slot < SLOTS; slot += get_local_size(0)) {
        if (cache->pixel[slot] == NO_PIXEL) continue;
        uint3 light = (uint3)(cache->red[slot], cache->green[slot], cache->blue[slot]);
        deposit(accumulator->counters, accumulator->pixels, cache->pixel[slot], light);
    }
}

// The light that a particle gives off, in counts.
float3 emitted_light(const Accumulator *accumulator, const Projection *projection, Body body, Appearance appearance) {
    float tone = projection->tone_base + projection->tone_per_level * appearance.level;
    if (projection->tone_per_speed != 0.0f) {
        tone += projection->tone_per_speed * native_sqrt(dot(body.velocity, body.velocity));
    }
    float3 color = accumulator->palette[(uint)(fmin(fmax(tone, 0.0f), 1.0f) * 255.0f + 0.5f)].xyz;
    // After the palette come the curves over life.
    if (projection->has_life_curves) {
        color *= accumulator->palette[256 + (uint)(fmin(fmax(appearance.level, 0.0f), 1.0f) * 255.0f + 0.5f)].xyz;
    }
    float strength = FULL_LIGHT * (1.0f - projection->fade + projection->fade * fmin(appearance.level, 1.0f));
    return appearance.level >= 0.0f ? color * appearance.tint * appearance.tint * strength : (float3)(0.0f);
}

// The share of the light from this depth that reaches the eye. For each pixel, `occlusion` holds the
// depth of the nearest opaque surface, the depths at which smoke begins and (negated) ends, and the
// smoke's transmittance. Light fades out over 0.3% of its apparent depth behind a surface, so that
// what rests on one stays visible. shaders/styles/glow/occlusion.glsl does the same for sprites.
float visibility(float4 occlusion, float depth, float apparent) {
    float in_front = clamp((occlusion.x - depth) / (0.003f * apparent) + 1.0f, 0.0f, 1.0f);
    float thickness = fmax(-occlusion.z - occlusion.y, 1e-6f * apparent);
    float into_smoke = clamp((depth - occlusion.y) / thickness, 0.0f, 1.0f);
    return in_front * (1.0f - (1.0f - occlusion.w) * into_smoke);
}

void paint(Accumulator *accumulator, const Projection *projection, Body body, Appearance appearance, float3 color_counts) {
    // Rounding up at random, with the chance of the fraction, lets the dimmest light add up.
    float chance = unit_interval(appearance.noise * 0x9e3779b9u);
    uint3 light = convert_uint3(color_counts + chance);

    for (int spot = 0; spot < SPOTS; spot++) {
        float behind = appearance.lag * projection->dt + (spot + chance) * (projection->streak * (1.0f / SPOTS));
        float3 position = body.position + body.velocity * (projection->lead - behind);
        float depth = project(projection->to_depth, position);
        float apparent = apparent_depth(projection, depth), inverse = native_recip(apparent);
        float x = project(projection->to_x, position) * inverse, y = project(projection->to_y, position) * inverse;
        // Written so that a NaN fails it.
        if (!(depth > projection->near && x >= 0.0f && y >= 0.0f && x < projection->width && y < projection->height)) continue;
        uint column = (uint)x, row = (uint)y, pixel = row * projection->width + column;
        if (pixel != accumulator->pixel) {
            end_run(accumulator);
            accumulator->pixel = pixel;
            // An odd row pitch gives the pixels of any small patch different slots and banks.
            accumulator->slot = (row * 37 + column) % SLOTS;
        }
        if (OCCLUDED) {
            light = convert_uint3(color_counts * visibility(accumulator->occlusion[pixel], depth, apparent) + chance);
        }
        accumulator->light += light;
    }
}
