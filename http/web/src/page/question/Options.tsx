// A question's answers, as buttons.
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Option, Question } from "../../wire";
import { rowsFor } from "../ui/rows";
import { restartGuards } from "../ui/tapGuard";
import { Visible } from "../ui/Visible";
import { type Attempt, changeAttempt } from "./attempts";
import { answersTo, isAnswered } from "./Form";

interface Props {
  question: Question;
  attempt: Attempt;
  disabled: boolean;
  onAnswer(option: Option, comment?: string): void;
}

/** A tap that closed the keyboard would move the button before its click had landed. */
const keepKeyboard = (event: Event) => event.preventDefault();

function isEndInView(button: HTMLElement): boolean {
  const { x, width, bottom } = button.getBoundingClientRect();
  return button.contains(document.elementFromPoint(x + width / 2, bottom - 4));
}

function OptionButton(props: {
  option: Option;
  isPrimary: boolean;
  disabled: boolean;
  onClick(): void;
}) {
  const { label, effect, description, scope } = props.option;

  /** While the end of a grant's scope is out of sight, a tap only brings it into view. */
  function onClick({ currentTarget }: { currentTarget: HTMLElement }) {
    const isLasting = effect === "grant" || scope.length > 0;
    if (!isLasting || isEndInView(currentTarget)) return props.onClick();
    currentTarget.scrollIntoView({ block: "end" });
    restartGuards();
  }

  return (
    <button
      type="button"
      class={props.isPrimary ? "button option primary" : "button option"}
      data-effect={effect}
      disabled={props.disabled}
      onMouseDown={keepKeyboard}
      onClick={onClick}
    >
      <span>
        <Visible text={label} />
      </span>
      {description && (
        <small>
          <Visible text={description} />
        </small>
      )}
      {scope.map((part, at) => (
        <small key={at} class="scope">
          <Visible text={part} isCode />
        </small>
      ))}
    </button>
  );
}

function invitationTo(option: Option, { kind, options }: Question): string {
  const isOnlyNo = options.filter((one) => one.takes_text && one.effect === "decline").length === 1;
  if (option.effect !== "decline" || !isOnlyNo) return `${option.label}, with a comment…`;
  return kind === "plan" ? "Send back with a comment…" : "No, because…";
}

function Comment({ option, question, attempt, disabled, onAnswer }: Props & { option: Option }) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    box.current?.querySelector("textarea")?.focus({ preventScroll: true });
    // Also when the keyboard comes up, which leaves the card less room.
    const keepInView = new ResizeObserver(() => {
      if (box.current?.matches(":focus-within")) box.current.scrollIntoView({ block: "nearest" });
    });
    for (const element of [box.current, box.current?.closest(".question")])
      if (element) keepInView.observe(element);
    return () => keepInView.disconnect();
  }, []);

  function close() {
    changeAttempt(attempt, { commentingOn: undefined });
    restartGuards();
  }

  return (
    <div class="options" ref={box}>
      <label>
        {invitationTo(option, question)}
        <textarea
          rows={rowsFor(attempt.comment, 2)}
          placeholder="Tell the agent what you want"
          value={attempt.comment}
          onInput={(event) => changeAttempt(attempt, { comment: event.currentTarget.value })}
        />
      </label>
      <div class="option-row">
        <button type="button" class="button option" onMouseDown={keepKeyboard} onClick={close}>
          Back
        </button>
        <OptionButton
          option={option.effect === "decline" ? { ...option, label: "Send" } : option}
          isPrimary
          disabled={disabled || !attempt.comment.trim()}
          onClick={() => onAnswer(option, attempt.comment.trim())}
        />
      </div>
    </div>
  );
}

export function Options(props: Props) {
  const { question, attempt, disabled, onAnswer } = props;
  const { options, fields } = question;
  const commented = options.find(({ id }) => id === attempt.commentingOn);
  if (commented) return <Comment {...props} option={commented} />;

  const allows = options.filter(({ effect }) => effect === "allow");
  const missing = answersTo(fields, attempt.fields).filter((one) => !isAnswered(one)).length;
  return (
    <div class="options">
      {missing > 0 && fields.length > 1 && (
        <p class="muted">
          {fields.length - missing} of {fields.length} answered
        </p>
      )}
      {options.map((option) => (
        <div key={option.id} class="option-row">
          <OptionButton
            option={option}
            isPrimary={option === allows[0]}
            disabled={disabled || (option.effect === "allow" && missing > 0)}
            onClick={() => onAnswer(option)}
          />
          {option.takes_text && (
            <button
              type="button"
              class="button option"
              disabled={disabled}
              onClick={() => changeAttempt(attempt, { commentingOn: option.id })}
            >
              {invitationTo(option, question)}
            </button>
          )}
        </div>
      ))}
    </div>
  );
}
