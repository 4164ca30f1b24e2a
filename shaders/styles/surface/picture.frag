// Puts the picture of kernels/styles/surface/picture.cl into the frame, with its depth.
in vec2 uv;
out vec4 color;
uniform sampler2D picture;
uniform float target_distance;

// Past this, a depth stands for none, or for a pixel that is not drawn.
const float ENDLESS = 50000.0;

void main() {
    float relative_depth = texelFetch(picture, ivec2(uv * vec2(textureSize(picture, 0))), 0).a;
    if (relative_depth < -ENDLESS) discard;
    color = vec4(textureLod(picture, uv, 0.0).rgb, relative_depth > ENDLESS ? 0.0 : 1.0);
    gl_FragDepth = relative_depth > ENDLESS ? 1.0 : stored_depth((relative_depth + 1.0) * target_distance);
}
