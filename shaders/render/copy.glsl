uniform sampler2D source;

vec4 shade(vec2 uv) {
    return texture(source, uv);
}
