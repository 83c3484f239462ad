// What a program can do with its regions without sonde.
#pragma once

// Looks at the variable that asks for a table.
void alone_start(void);

// Prints or writes that table.
void alone_finish(void);
