import { visibleLines } from "@weave-outbox/core/visible-text";
import type { OutputOf } from "@weave-outbox/sdk";
import { type ReactNode, useState } from "react";
import { revisionWord, worded } from "../portal/place.ts";
import { useRead } from "../session/requests.ts";
import { copyText } from "../ui/copy.tsx";
import { Loaded } from "../ui/states.tsx";
import { KeepResponsesOffer } from "./keep-responses-offer.tsx";
import type { Story } from "./story.ts";

type Details = OutputOf<"readAttempt">;

interface Props extends Pick<Story, "delivery" | "subscription"> {
  generation: number;
}

/** An attempt's request and response. They are read only once it is opened. */
export function AttemptDetails({ startsOpen, ...attempt }: Props & { startsOpen: boolean }): ReactNode {
  const [chosen, choose] = useState<boolean>();
  const isOpen = chosen ?? startsOpen;
  return (
    <details
      className="attempt"
      open={isOpen}
      onToggle={({ currentTarget: { open } }) => open !== isOpen && choose(open)}
    >
      <summary>Request and response</summary>
      {isOpen && <Exchange {...attempt} />}
    </details>
  );
}

function Exchange({ delivery, subscription, generation }: Props): ReactNode {
  const details = useRead(
    ["attempt", delivery.id, generation],
    (weave) => weave.readAttempt(delivery.id, { generation }),
    { everyMs: false },
  );
  return (
    <Loaded read={details}>
      {({ request, response, revision }) => (
        <>
          {response && <Response response={response} subscription={subscription} />}
          <Request request={request} revision={revision} />
        </>
      )}
    </Loaded>
  );
}

function Text({ children }: { children: string }): ReactNode {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
  return <pre tabIndex={0}>{children}</pre>;
}

function Request({ request, revision }: Pick<Details, "request" | "revision">): ReactNode {
  const { method, url, headers, body, curl, notes } = request;
  const head = [`${method} ${url}`, ...headers.map(({ name, value }) => `${name}: ${value}`)];
  return (
    <section aria-label="Request">
      <header>
        <h3>
          Request, as of {revisionWord.toLowerCase()} {revision}
        </h3>
        {curl && (
          <button type="button" onClick={() => copyText(curl, "curl command")}>
            Copy as curl
          </button>
        )}
      </header>
      <Text>{visibleLines([...head, ...(body === null ? [] : ["", body])].join("\n"))}</Text>
      <small>{notes.join(" ")}</small>
    </section>
  );
}

function Response(props: {
  response: NonNullable<Details["response"]>;
  subscription: Props["subscription"];
}): ReactNode {
  const { state, text, truncated } = props.response;
  return (
    <section aria-label="Response">
      <header>
        <h3>The receiver's response</h3>
      </header>
      {text && <Text>{text}</Text>}
      {text === "" && !truncated && <small>Its body was empty.</small>}
      {truncated && <small>Only the start of its body was kept.</small>}
      {state === "withheld" && (
        <small>It was kept, but this {worded("token", "link")} may not read the event.</small>
      )}
      {state === "key_missing" && (
        <small>
          {worded(
            "It was kept under a master key that the service does not have.",
            "It was kept, but cannot be shown now.",
          )}
        </small>
      )}
      {state === "not_kept" && <KeepResponsesOffer subscription={props.subscription} />}
    </section>
  );
}
