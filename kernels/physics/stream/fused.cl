// The fast design: particles stay in compact planes that OpenGL never sees, and one pass both
// steps each particle and adds its light to an image. It moves each byte of state once each way.

enum { STEP = 1, SPLAT = 2 };

// Does the tasks for this work group's share of the span, which begins on a whole group of four.
// The tasks are constants in each kernel. Births are not among them: their long code would take
// registers from every work item, so the host first runs planes_start on the few that are due.
static inline __attribute__((always_inline))
void sweep(int tasks, global uint4 *state, Span span, const Params *params, WORLD_PARAMETERS,
           const Packing *packing, Accumulator *accumulator, const Projection *projection) {
    uint group = get_local_size(0);
    uint first = span.begin + 4 * (get_group_id(0) * group * span.rounds + get_local_id(0));
    for (uint round = 0; round < span.rounds && first < span.end; round++, first += 4 * group) {
        uint index = (first + span.to_index) & ~3u;
        GroupOfFour four = model_group_of_four(index, params);
        FourWords words;
        load_four(&words, state + first / 4, span.plane);
        float3 color_counts;
#if SOLIDS && defined(cl_intel_subgroups)
        KEEP_ROLLED
#else
#pragma unroll
#endif
        for (uint i = 0; i < 4; i++) {
            // The last group of four may be short. Its padding is moved like the rest, but not drawn.
            Body body = decode(words.first[i], words.second[i], packing);
            if (tasks & STEP) {
                model_step(&body, four, params, WORLD_ARGUMENTS);
                encode(body, &words.first[i], &words.second[i], packing);
            }
            if (tasks & SPLAT && (i == 0 || first + i < span.end)) {
                Appearance appearance = model_appearance(&body, index | i, four, params);
                bool shares_color = FOURS_LOOK_ALIKE && projection->tone_per_speed == 0.0f;
                if (i == 0 || !shares_color) color_counts = emitted_light(accumulator, projection, body, appearance);
                paint(accumulator, projection, body, appearance, color_counts);
            }
        }
        if (tasks & STEP) store_four(&words, state + first / 4, span.plane);
    }
}

kernel void planes_step(global uint4 *state, Span span, Params params, WORLD_PARAMETERS,
                        Packing packing) {
    sweep(STEP, state, span, &params, WORLD_ARGUMENTS, &packing, 0, 0);
}

kernel void planes_splat(global uint4 *state, Span span, Params params, WORLD_PARAMETERS,
                         Packing packing, Projection projection, global const float4 *restrict palette, global uint *counters,
                         global const float4 *restrict occlusion) {
    local Cache cache;
    Accumulator accumulator = begin_splatting(&cache, palette, counters, occlusion, &projection);
    sweep(SPLAT, state, span, &params, WORLD_ARGUMENTS, &packing, &accumulator, &projection);
    end_splatting(&accumulator);
}

kernel void planes_step_splat(global uint4 *state, Span span, Params params, WORLD_PARAMETERS,
                              Packing packing, Projection projection, global const float4 *restrict palette, global uint *counters,
                         global const float4 *restrict occlusion) {
    local Cache cache;
    Accumulator accumulator = begin_splatting(&cache, palette, counters, occlusion, &projection);
    sweep(STEP | SPLAT, state, span, &params, WORLD_ARGUMENTS, &packing, &accumulator, &projection);
    end_splatting(&accumulator);
}

// The rest take one particle a work item.

kernel void planes_start(global uint *state, Span span, Params params, WORLD_PARAMETERS,
                         Packing packing) {
    uint place = span.begin + get_global_id(0), index = place + span.to_index;
    if (place >= span.end) return;
    store_body(state, span.plane, place, model_start(index, model_group_of_four(index, &params), &params), &packing);
}

// `vertices` holds just the span's particles, here and in planes_export.
kernel void planes_import(global uint *state, Span span, Params params, WORLD_PARAMETERS,
                          Packing packing, global const Vertex *vertices) {
    uint place = span.begin + get_global_id(0);
    if (place >= span.end) return;
    store_body(state, span.plane, place, body_of(&vertices[get_global_id(0)]), &packing);
}

kernel void planes_export(global const uint *state, Span span, Params params, WORLD_PARAMETERS,
                          Packing packing, global Vertex *vertices) {
    uint place = span.begin + get_global_id(0);
    if (place >= span.end) return;
    uint words[6] = {0};
    for (size_t i = 0; i < WORDS; i++) words[i] = state[i * 4 * span.plane + place];
    Body body = decode(vload3(0, words), vload3(1, words), &packing);
    uint index = place + span.to_index;
    Appearance appearance = model_appearance(&body, index, model_group_of_four(index, &params), &params);
    publish(&vertices[get_global_id(0)], body, appearance);
}
