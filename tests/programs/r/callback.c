// build: gcc -O1 -g -shared -fPIC {src} -o {exe}.so
// R calls this, and it calls R.
void *Rf_eval(void *expression, void *environment);
void *call_back(void *expression, void *environment);

void *call_back(void *expression, void *environment)
{
    Rf_eval(expression, environment);
    return environment;
}
