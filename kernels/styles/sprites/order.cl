// Puts vertices in order from far to near, so that each sprite is blended over those behind it.
// The host runs depth_keys, a radix sort, and then gather_sprites.

// The bits of a positive float are in the same order as the float. The top 24 are kept.
// `depth_key` in src/styles/sprites/order.rs is the same.
kernel void depth_keys(global const Vertex *vertices, uint count, Projection projection,
                       global uint *keys, global uint *indices) {
    uint i = get_global_id(0);
    if (i >= count) return;
    float past_near = project(projection.to_depth, vertices[i].position_level.xyz) - projection.near;
    keys[i] = (0x7fffffffu - as_uint(past_near > 0.0f ? past_near : 0.0f)) >> 7;
    indices[i] = i;
}

// A vertex is moved as integers, since its tint's bits need not make a number.
kernel void gather_sprites(global const uint8 *vertices, uint count, global const uint *indices,
                           global uint8 *sorted, global uint *identities) {
    uint i = get_global_id(0);
    if (i >= count) return;
    sorted[i] = vertices[indices[i]];
    identities[i] = indices[i];
}
