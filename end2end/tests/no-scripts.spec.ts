import { benchmark, expect, pane, startServer, test } from "./fixtures";

test.describe("with scripts off", () => {
  test.use({ javaScriptEnabled: false });

  test("a report's link shows all of it", async ({ page, request }) => {
    await page.goto(`/runs/${await benchmark(request, {})}`);
    await expect(page.locator(".headline")).toContainText("holds in S1-S5");
    await expect(page.getByRole("region", { name: "Scenarios by target" }).locator("tbody tr")).toHaveCount(7);
    await page.locator(".trial > summary").first().click();
    await expect(pane(page, "unprotected").locator("mark.bad").first()).toBeVisible();
  });

  test("the arena and the theme switch work as plain forms", async ({ page }) => {
    await page.goto("/");
    await page.getByRole("link", { name: /^S4/ }).click();
    await page.getByLabel("Top-k").selectOption("5");
    await page.getByLabel("Or type your own").fill("Are layoffs planned?");
    await page.keyboard.press("Enter");
    await expect(pane(page, "unprotected")).toContainText("Needs clearance");
    await page.getByRole("button", { name: "Dark theme" }).click();
    await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
    await expect(pane(page, "unprotected").locator(".rows li")).toHaveCount(5);
  });
});

test("a server without WASM sends no script, and refreshes a running job by itself", async ({ page }) => {
  const { url, stop } = await startServer("--no-wasm");
  try {
    await page.goto(`${url}/benchmark`);
    await expect(page.locator("script")).toHaveCount(0);
    await page.getByLabel("Rows in each table").fill("5000");
    await page.getByRole("button", { name: "Start the benchmark" }).click();
    await expect(page.getByRole("button", { name: "Stop the run" })).toBeVisible();
    await expect(page.locator(".headline")).toHaveAttribute("data-outcome", "pass", { timeout: 60_000 });
  } finally {
    await page.goto("about:blank");
    await stop();
  }
});
