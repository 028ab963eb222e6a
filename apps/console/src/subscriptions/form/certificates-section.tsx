import { type ReactNode, useState } from "react";
import { Checkbox, Labelled, type Values } from "../../ui/form.tsx";
import type { FormSection, SectionProps, Settings } from "./section.ts";

interface PemProps {
  label: string;
  field: string;
  hint: string;
  isSaved: boolean;
}

/** PEM text, pasted or taken from a file. */
function PemField({ label, field, hint, isSaved }: PemProps): ReactNode {
  const [text, setText] = useState("");
  return (
    <Labelled label={label} hint={hint}>
      {(links) => (
        <>
          <textarea
            {...links}
            name={`tls.${field}`}
            rows={2}
            spellCheck={false}
            autoComplete="off"
            placeholder={isSaved ? "Unchanged" : "Paste PEM text, or choose a file"}
            value={text}
            onChange={(event) => setText(event.target.value)}
          />
          <input
            type="file"
            aria-label={`${label} file`}
            onChange={({ target }) => target.files?.[0]?.text().then(setText)}
          />
        </>
      )}
    </Labelled>
  );
}

function Fields({ current }: SectionProps): ReactNode {
  const hasClient = Boolean(current?.tls?.client_certificate);
  const hasAuthority = Boolean(current?.tls?.certificate_authority);
  return (
    <fieldset className="field" name="tls" tabIndex={-1}>
      <legend className="unseen">Certificates</legend>
      <div className="stack">
        <PemField
          label="Client certificate"
          field="client_certificate"
          hint="If the receiver asks for one. Include any intermediate certificates."
          isSaved={hasClient}
        />
        <PemField
          label="Client key"
          field="client_key"
          hint="The certificate's private key, without a passphrase. Stored encrypted, and never shown again."
          isSaved={hasClient}
        />
        {hasClient && <Checkbox label="Remove the saved client certificate and key" name="remove_client" />}
        <PemField
          label="Certificate authority"
          field="certificate_authority"
          hint="If a private authority issued the receiver's certificate. It is trusted in place of the public ones."
          isSaved={hasAuthority}
        />
        {hasAuthority && <Checkbox label="Remove the saved certificate authority" name="remove_authority" />}
      </div>
    </fieldset>
  );
}

function read(values: Values): Settings {
  const part = (field: string, removal: string): string | null | undefined =>
    values[`tls.${field}`] || (removal in values ? null : undefined);
  const tls = {
    client_certificate: part("client_certificate", "remove_client"),
    client_key: part("client_key", "remove_client"),
    certificate_authority: part("certificate_authority", "remove_authority"),
  };
  return Object.values(tls).some((value) => value !== undefined) ? { tls } : {};
}

export const certificatesSection: FormSection = { fold: "Certificates", byUrlOnly: true, Fields, read };
