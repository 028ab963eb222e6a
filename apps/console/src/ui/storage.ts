// A browser that blocks third-party cookies refuses a framed page all storage, and the page must still work.
type Area = "localStorage" | "sessionStorage";

export function recall(area: Area, key: string): string | null {
  try {
    return window[area].getItem(key);
  } catch {
    return null;
  }
}

/** Null forgets it. */
export function remember(area: Area, key: string, value: string | null): void {
  try {
    if (value === null) window[area].removeItem(key);
    else window[area].setItem(key, value);
  } catch {
    // It then lasts only as long as the page.
  }
}
