import typescript from "typescript-eslint";

export default [{ ignores: ["test-results", "playwright-report"] }, ...typescript.configs.strict];
