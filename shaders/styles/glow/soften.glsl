// One direction of a Gaussian blur, which gives splatted pixels the size of sprites.
uniform sampler2D source;
uniform vec2 pixel;       // one pixel along the direction, in texture coordinates
uniform float deviation;  // pixels

float weight(float offset) {
    return exp(-0.5 * offset * offset / (deviation * deviation));
}

vec4 shade(vec2 uv) {
    vec3 sum = texture(source, uv).rgb;
    float total = 1.0;
    // A sample between two pixels weighs both.
    for (float offset = 1.0; offset <= 3.0 * deviation; offset += 2.0) {
        float outer = weight(offset + 1.0), both = weight(offset) + outer;
        vec2 to = pixel * (offset + outer / both);
        sum += both * (texture(source, uv + to).rgb + texture(source, uv - to).rgb);
        total += 2.0 * both;
    }
    return vec4(sum / total, 0.0);
}
