// The classic design: particles live in the vertex buffer that OpenGL draws, and move in place.

kernel void points_start(global Vertex *vertices, Span span, Rule rule, constant World *world) {
    uint place = span.begin + get_global_id(0), index = place + span.to_index;
    if (place >= span.end) return;
    Litter litter = model_litter(index, &rule);
    Body body = model_start(index, litter, &rule);
    Guise guise = model_guise(&body, index, litter, &rule);
    publish(&vertices[place], body, guise);
}

kernel void points_step(global Vertex *vertices, Span span, Rule rule, constant World *world) {
    uint place = span.begin + get_global_id(0), index = place + span.to_index;
    if (place >= span.end) return;
    Litter litter = model_litter(index, &rule);
    Body body = model_is_due(litter) ? model_start(index, litter, &rule) : body_of(&vertices[place]);
    model_step(&body, litter, &rule, world);
    Guise guise = model_guise(&body, index, litter, &rule);
    publish(&vertices[place], body, guise);
}

// Renews how the particles look, without moving them.
kernel void points_dress(global Vertex *vertices, Span span, Rule rule, constant World *world) {
    uint place = span.begin + get_global_id(0), index = place + span.to_index;
    if (place >= span.end) return;
    Body body = body_of(&vertices[place]);
    Guise guise = model_guise(&body, index, model_litter(index, &rule), &rule);
    publish(&vertices[place], body, guise);
}
