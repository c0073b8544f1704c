// The fields of a question that is a form.
import { useId } from "preact/hooks";
import type { Field, Question } from "../../wire";
import { rowsFor } from "../ui/rows";
import { Visible } from "../ui/Visible";
import type { FieldAnswer } from "./attempts";

/** One answer for each field. Where one thing is wanted, a choice sets any typed text aside. */
export function answersTo(fields: Field[], entered: FieldAnswer[]): FieldAnswer[] {
  return fields.map(({ multiple }, at) => {
    const { chosen = [], text = "" } = entered[at] ?? {};
    return { chosen, text: !multiple && chosen.length ? "" : text.trim() };
  });
}

export function isAnswered({ chosen, text }: FieldAnswer): boolean {
  return Boolean(chosen.length || text);
}

function FormField(props: {
  field: Field;
  /** The card's title already asks it. */
  isTitle: boolean;
  answer: FieldAnswer;
  onChange(answer: FieldAnswer): void;
}) {
  const { field, answer, onChange } = props;
  const group = useId();

  function choose(index: number, isOn: boolean) {
    const others = field.multiple ? answer.chosen.filter((other) => other !== index) : [];
    onChange({ ...answer, chosen: isOn ? [...others, index].sort((a, b) => a - b) : others });
  }

  const ownWords = field.choices.length ? "Something else" : "Your answer";
  const isSetAside = !field.multiple && answer.chosen.length > 0;
  return (
    <fieldset class="field">
      <legend>
        {field.header && (
          <span class="tag">
            <Visible text={field.header} />
          </span>
        )}
        <b class={props.isTitle ? "unseen" : undefined}>
          <Visible text={field.question} />
        </b>
        {field.multiple && <small>Choose any that apply</small>}
      </legend>
      {field.choices.map(({ label, description }, index) => (
        <label key={index} class="choice">
          <input
            type={field.multiple ? "checkbox" : "radio"}
            name={group}
            checked={answer.chosen.includes(index)}
            onChange={(event) => choose(index, event.currentTarget.checked)}
          />
          <span>
            <b>
              <Visible text={label} />
            </b>
            {description && (
              <small>
                <Visible text={description} />
              </small>
            )}
          </span>
        </label>
      ))}
      {field.takes_text && (
        <textarea
          aria-label={ownWords}
          placeholder={`${ownWords}…`}
          data-counts={answer.text.trim() ? !isSetAside : undefined}
          rows={rowsFor(answer.text)}
          value={answer.text}
          onFocus={() => isSetAside && answer.text && onChange({ ...answer, chosen: [] })}
          onInput={({ currentTarget }) =>
            onChange({ chosen: field.multiple ? answer.chosen : [], text: currentTarget.value })
          }
        />
      )}
    </fieldset>
  );
}

export function Form(props: {
  question: Question;
  entered: FieldAnswer[];
  onChange(entered: FieldAnswer[]): void;
}) {
  const { fields, title } = props.question;
  const answers = fields.map((_, at) => props.entered[at] ?? { chosen: [], text: "" });
  return (
    <>
      {fields.map((field, at) => (
        <FormField
          key={at}
          field={field}
          isTitle={fields.length === 1 && field.question === title}
          answer={answers[at] as FieldAnswer}
          onChange={(answer) => props.onChange(answers.with(at, answer))}
        />
      ))}
    </>
  );
}
