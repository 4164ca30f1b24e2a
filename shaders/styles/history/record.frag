flat in uvec4 words;
out uvec4 texel;

void main() {
    texel = words;
}
