// The fast design: particles stay in compact planes that OpenGL never sees, and one pass both
// steps each particle and adds its light to an image. It moves each byte of state once each way.

enum { STEP = 1, SPLAT = 2 };

// Does the tasks for this work group's share of the span. The tasks are constants in each kernel.
static inline __attribute__((always_inline))
void sweep(int tasks, global uint4 *state, Span span, const Rule *rule, constant World *world,
           const Packing *packing, Brush *brush, const Lens *lens) {
    uint group = get_local_size(0);
    uint four_place = span.begin / 4 + get_group_id(0) * group * span.rounds + get_local_id(0);
    for (uint round = 0; round < span.rounds && 4 * four_place < span.end; round++, four_place += group) {
        Four four;
        load_four(&four, state + four_place, span.plane);
#pragma unroll
        for (uint i = 0; i < 4; i++) {
            uint place = 4 * four_place + i, index = place + span.to_index;
            if (place - span.begin >= span.end - span.begin) continue;
            Body body = decode(four.first[i], four.second[i], packing);
            if (tasks & STEP) {
                model_step(&body, index, rule, world);
                encode(body, &four.first[i], &four.second[i], packing);
            }
            if (tasks & SPLAT) {
                Guise guise = model_guise(&body, index, rule);
                paint(brush, lens, body, guise);
            }
        }
        if (tasks & STEP) store_four(&four, state + four_place, span.plane);
    }
}

kernel void planes_step(global uint4 *state, Span span, Rule rule, constant World *world,
                        Packing packing) {
    sweep(STEP, state, span, &rule, world, &packing, 0, 0);
}

kernel void planes_splat(global uint4 *state, Span span, Rule rule, constant World *world,
                         Packing packing, Lens lens, global const float4 *restrict palette,
                         global uint *counters) {
    local Cache cache;
    Brush brush = begin_painting(&cache, palette, counters, &lens);
    sweep(SPLAT, state, span, &rule, world, &packing, &brush, &lens);
    end_painting(&brush);
}

kernel void planes_step_splat(global uint4 *state, Span span, Rule rule, constant World *world,
                              Packing packing, Lens lens, global const float4 *restrict palette,
                              global uint *counters) {
    local Cache cache;
    Brush brush = begin_painting(&cache, palette, counters, &lens);
    sweep(STEP | SPLAT, state, span, &rule, world, &packing, &brush, &lens);
    end_painting(&brush);
}

// The rest take one particle a work item: they run once, not in every frame.

void store_body(global uint *state, Span span, uint place, Body body, const Packing *packing) {
    uint3 first, second;
    encode(body, &first, &second, packing);
    uint words[6] = {first.x, first.y, first.z, second.x, second.y, second.z};
    for (size_t i = 0; i < WORDS; i++) state[i * 4 * span.plane + place] = words[i];
}

kernel void planes_start(global uint *state, Span span, Rule rule, constant World *world,
                         Packing packing) {
    uint place = span.begin + get_global_id(0);
    if (place >= span.end) return;
    store_body(state, span, place, model_start(place + span.to_index, &rule), &packing);
}

// `vertices` holds just the span's particles, here and in planes_export.
kernel void planes_import(global uint *state, Span span, Rule rule, constant World *world,
                          Packing packing, global const Vertex *vertices) {
    uint place = span.begin + get_global_id(0);
    if (place >= span.end) return;
    store_body(state, span, place, body_of(&vertices[get_global_id(0)]), &packing);
}

kernel void planes_export(global const uint *state, Span span, Rule rule, constant World *world,
                          Packing packing, global Vertex *vertices) {
    uint place = span.begin + get_global_id(0);
    if (place >= span.end) return;
    uint words[6] = {0};
    for (size_t i = 0; i < WORDS; i++) words[i] = state[i * 4 * span.plane + place];
    Body body = decode(vload3(0, words), vload3(1, words), &packing);
    Guise guise = model_guise(&body, place + span.to_index, &rule);
    publish(&vertices[get_global_id(0)], body, guise);
}
