// Splatting: adding each particle's light to its pixel. Light is counted in whole numbers, so the
// order of the additions cannot matter, and it passes through up to three stages:
//
//   1. a run, in registers, for as long as a work item keeps hitting one pixel;
//   2. a cache of pixels in the work group's local memory;
//   3. the image in global memory, with one 32-bit atomic addition for all three channels.
//
// The first two absorb crowded pixels, on which global atomics would queue up.
// The host defines SLOTS, a power of two, and SPOTS.

#define FULL_LIGHT 127.0f
#define NO_PIXEL 0xffffffffu

// The layout of the one in src/plan/view.rs.
typedef struct {
    float4 to_x, to_y, to_depth;
    uint width, height;
    float near;
    float lead;    // seconds by which the frame is ahead of the last step
    float dt;
    float streak;  // seconds of motion over which light is smeared
    float fade;
    float tone_base, tone_per_level, tone_per_speed;
} Lens;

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
    uint pixels;
    uint pixel, slot;  // of the run
    uint3 light;
} Brush;

static inline __attribute__((always_inline))
Brush begin_painting(local Cache *cache, global const float4 *restrict palette,
                     global uint *counters, const Lens *lens) {
    for (uint slot = get_local_id(0); slot < SLOTS; slot += get_local_size(0)) {
        cache->pixel[slot] = NO_PIXEL;
        cache->red[slot] = cache->green[slot] = cache->blue[slot] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    Brush brush = {cache, palette, counters, lens->width * lens->height, NO_PIXEL, 0, (uint3)(0)};
    return brush;
}

void end_run(Brush *brush) {
    if (!(brush->light.x | brush->light.y | brush->light.z)) return;
    local Cache *cache = brush->cache;
    uint owner = atomic_cmpxchg(&cache->pixel[brush->slot], NO_PIXEL, brush->pixel);
    if (owner == NO_PIXEL || owner == brush->pixel) {
        atomic_add(&cache->red[brush->slot], brush->light.x);
        atomic_add(&cache->green[brush->slot], brush->light.y);
        atomic_add(&cache->blue[brush->slot], brush->light.z);
    } else {
        deposit(brush->counters, brush->pixels, brush->pixel, brush->light);
    }
    brush->light = (uint3)(0);
}

static inline __attribute__((always_inline))
void end_painting(Brush *brush) {
    end_run(brush);
    barrier(CLK_LOCAL_MEM_FENCE);
    local Cache *cache = brush->cache;
    for (uint slot = get_local_id(0); slot < SLOTS; slot += get_local_size(0)) {
        if (cache->pixel[slot] == NO_PIXEL) continue;
        uint3 light = (uint3)(cache->red[slot], cache->green[slot], cache->blue[slot]);
        deposit(brush->counters, brush->pixels, cache->pixel[slot], light);
    }
}

float project(float4 onto, float3 p) {
    return onto.x * p.x + (onto.y * p.y + (onto.z * p.z + onto.w));
}

// The light that a particle gives off, in counts.
float3 mix_ink(const Brush *brush, const Lens *lens, Body body, Guise guise) {
    float tone = lens->tone_base + lens->tone_per_level * guise.level;
    if (lens->tone_per_speed != 0.0f) {
        tone += lens->tone_per_speed * native_sqrt(dot(body.velocity, body.velocity));
    }
    float3 color = brush->palette[(uint)(fmin(fmax(tone, 0.0f), 1.0f) * 255.0f + 0.5f)].xyz;
    float strength = FULL_LIGHT * (1.0f - lens->fade + lens->fade * fmin(guise.level, 1.0f));
    return guise.level >= 0.0f ? color * guise.tint * guise.tint * strength : (float3)(0.0f);
}

void paint(Brush *brush, const Lens *lens, Body body, Guise guise, float3 ink) {
    // Rounding up at random, with the chance of the fraction, lets the dimmest light add up.
    float chance = unit_interval(guise.noise * 0x9e3779b9u);
    uint3 light = convert_uint3(ink + chance);

    for (int spot = 0; spot < SPOTS; spot++) {
        float behind = guise.lag * lens->dt + (spot + chance) * (lens->streak * (1.0f / SPOTS));
        float3 position = body.position + body.velocity * (lens->lead - behind);
        float depth = project(lens->to_depth, position), inverse = native_recip(depth);
        float x = project(lens->to_x, position) * inverse, y = project(lens->to_y, position) * inverse;
        // Written so that a NaN fails it.
        if (!(depth > lens->near && x >= 0.0f && y >= 0.0f && x < lens->width && y < lens->height)) continue;
        uint column = (uint)x, row = (uint)y, pixel = row * lens->width + column;
        if (pixel != brush->pixel) {
            end_run(brush);
            brush->pixel = pixel;
            // An odd row pitch gives the pixels of any small patch different slots and banks.
            brush->slot = (row * 37 + column) % SLOTS;
        }
        brush->light += light;
    }
}
