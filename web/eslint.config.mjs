// tsc finds undefined names and wrong types. These are the faults that it does not look for.
const faults =
  `array-callback-return eqeqeq no-constant-condition no-dupe-else-if no-duplicate-imports no-empty
  no-eval no-fallthrough no-implied-eval no-new-func no-self-compare no-shadow no-unreachable no-unused-vars
  no-useless-assignment no-var prefer-const use-isnan`.split(/\s+/);

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  { rules: Object.fromEntries(faults.map((rule) => [rule, "error"])) },
  {
    files: ["**/page/*.js"],
    rules: {
      "no-restricted-properties": [
        "error",
        ...markup.map((property) => ({ property, message: "A profile's text must stay text." })),
      ],
    },
  },
];
