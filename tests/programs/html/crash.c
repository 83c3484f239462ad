// build: cc -O0 -g {src} -o {exe}
int main(void)
{
    int *volatile nowhere = 0;
    *nowhere = 1; // the crash
    return 0;
}
