// The classic design: particles live in the vertex buffer that OpenGL draws, and move in place.

kernel void points_start(global Vertex *vertices, Span span, Params params, WORLD_PARAMETERS) {
    uint place = span.begin + get_global_id(0), index = place + span.to_index;
    if (place >= span.end) return;
    GroupOfFour four = model_group_of_four(index, &params);
    Body body = model_start(index, four, &params);
    Appearance appearance = model_appearance(&body, index, four, &params);
    publish(&vertices[place], body, appearance);
}

kernel void points_step(global Vertex *vertices, Span span, Params params, WORLD_PARAMETERS) {
    // One particle for each work item. Spare items stop.
    uint place = span.begin + get_global_id(0);
    if (place >= span.end) return;
    uint index = place + span.to_index;
    // Four particles in a row share their age.
    GroupOfFour four = model_group_of_four(index, &params);
    // Read its position and velocity, or start it again.
    Body body = model_is_due(four)
        ? model_start(index, four, &params)
        : body_of(&vertices[place]);
    // Move it, colour it, and write it back.
    model_step(&body, four, &params, WORLD_ARGUMENTS);
    Appearance appearance =
        model_appearance(&body, index, four, &params);
    publish(&vertices[place], body, appearance);
}

// Renews how the particles look, without moving them.
kernel void points_write_attributes(global Vertex *vertices, Span span, Params params, WORLD_PARAMETERS) {
    uint place = span.begin + get_global_id(0), index = place + span.to_index;
    if (place >= span.end) return;
    Body body = body_of(&vertices[place]);
    Appearance appearance = model_appearance(&body, index, model_group_of_four(index, &params), &params);
    publish(&vertices[place], body, appearance);
}
