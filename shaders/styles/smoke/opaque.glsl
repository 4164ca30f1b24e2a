// The depth of the nearest opaque surface, at a point of the picture.
const float FAR = 1e30;

#ifdef HAS_OPAQUE
uniform sampler2D opaque_depths;

float opaque_depth(vec2 uv) {
    return depth_from_stored(textureLod(opaque_depths, uv, 0.0).r);
}
#else
float opaque_depth(vec2 uv) { return FAR; }
#endif
