import { readFile } from "node:fs/promises";
import { expect, open, test } from "./fixtures";

test("the example's audit shows who reaches what, each proof, and the migration", async ({ page }) => {
  await open(page, "/");
  await page.getByRole("link", { name: "Audit" }).click();
  await page.getByRole("button", { name: "Audit example" }).click();
  await expect(page.locator(".headline")).toHaveAttribute("data-outcome", "fail", { timeout: 60_000 });

  const matrix = page.getByRole("region", { name: "Who reaches what" });
  await expect(matrix.getByRole("row", { name: /public.chunks/ })).toContainText("Leaks");
  const leaks = page.locator(".finding.bad");
  await expect(leaks).toHaveCount(3);
  for (const leak of await leaks.all()) await expect(leak.locator("details pre")).toContainText("ROLLBACK;");
  await expect(page.getByText("Owners still read and write their own rows.")).toBeVisible();

  const downloading = page.waitForEvent("download");
  await page.getByRole("link", { name: "SARIF" }).click();
  const sarif = JSON.parse(await readFile(await (await downloading).path(), "utf8"));
  expect(sarif.runs[0].results.filter((result: { level: string }) => result.level === "error")).toHaveLength(3);

  await open(page, "/runs");
  await expect(page.getByRole("row", { name: /example/ }).first()).toContainText(/Schema audit.*Fail \(demo\)/);
});
