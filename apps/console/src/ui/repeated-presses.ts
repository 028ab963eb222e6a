function swallow(event: Event): void {
  event.preventDefault();
  event.stopPropagation();
}

/**
 * Makes a double click, or Enter held down, count as one press. A quick request can end between the two
 * halves, and the second would land on whatever took the button's place: Resume after Pause, or Done over a
 * link that is shown only once.
 */
export function ignoreRepeatedPresses(): void {
  const onControl = ({ target }: Event): boolean =>
    target instanceof Element && !!target.closest("button, a");
  addEventListener("click", (event) => event.detail > 1 && onControl(event) && swallow(event), true);
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && swallow(event), true);
}
