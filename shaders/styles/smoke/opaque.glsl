// The depth of the nearest opaque surface, at a point of the picture.
const float FAR = 1e30;
uniform float near;

#ifdef HAS_OPAQUE
uniform sampler2D opaque_depths;

float opaque_depth(vec2 uv) {
    float stored = textureLod(opaque_depths, uv, 0.0).r;
    return stored < 1.0 ? near / (1.0 - stored) : FAR;
}
#else
float opaque_depth(vec2 uv) { return FAR; }
#endif
